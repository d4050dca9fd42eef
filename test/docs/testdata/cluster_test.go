package cluster

import (
	"testing"

	"github.com/kubevet/kubevet/validate"
	"github.com/kubevet/kubevet/validate/validatetest"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

func TestClusterGetsAndLists(t *testing.T) {
	reader := fake.NewClientBuilder().WithObjects(&storagev1.StorageClass{Name: "slow"},
		&storagev1.StorageClass{Name: "fast", Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": "true"}}).Build()
	policy := validatetest.Policy("rules: [{storage: {deniedStorageClasses: [fast], mustExist: true}}]", validate.WithCluster(Cluster{reader, reader}))
	validatetest.Run(t, policy, []validatetest.Case{
		{Name: "get", Request: validatetest.Create(&corev1.PersistentVolumeClaim{Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("slow")}})},
		{
			Name:    "list",
			Request: validatetest.Create(validatetest.YAML("{apiVersion: apps/v1, kind: StatefulSet, spec: {volumeClaimTemplates: [{spec: {}}]}}")),
			Denials: []string{"storageClassDenied spec.volumeClaimTemplates[0].spec.storageClassName"},
		},
	})
}
