package validate_test

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kubevet/kubevet/validate"
)

const (
	oneToFour   = "replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}"
	denyFast    = "storage: {deniedStorageClasses: [fast]}"
	fastToCheap = "storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}"
	// ownTerm spreads the pods of newWorkload; teamTerm does so only in a namespace labelled team=a.
	ownTerm  = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}"
	teamTerm = "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {team: a}}}"

	databaseKind = `
customKinds: [{group: example.com, kind: Database, resource: databases, replicasPath: spec.size, podTemplatePath: spec.pods,
  claimTemplatesPath: spec.disks, controllers: [database-controller]}]`
)

// formatPolicy returns a policy with one rule for each body.
func formatPolicy(bodies ...string) string { return "rules: [{" + strings.Join(bodies, "}, {") + "}]" }

func newWorkload(kind string, replicas int, terms ...string) *unstructured.Unstructured {
	return parseObject(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: web, namespace: shop}, spec: {replicas: %d, template: {
		metadata: {labels: {app: web}}, spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [%s]}}}}}}`,
		kind, replicas, strings.Join(terms, ", ")))
}

func newStatefulSet(classes ...string) *unstructured.Unstructured {
	var templates []string
	for i, class := range classes {
		templates = append(templates, fmt.Sprintf("{metadata: {name: disk%d}, spec: {storageClassName: %q}}", i, class))
	}
	return parseObject(`{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: shop},
		spec: {volumeClaimTemplates: [` + strings.Join(templates, ", ") + `]}}`)
}

func newAutoscaler(kind string, low, high int) *unstructured.Unstructured {
	return parseObject(fmt.Sprintf(`{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web, namespace: shop},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: web}, minReplicas: %d, maxReplicas: %d}}`, kind, low, high))
}

func newControlPlane(spec string) *unstructured.Unstructured {
	return parseObject(`{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: main, namespace: shop}, spec: {` + spec + `}}`)
}

func newDatabase(spec string) *unstructured.Unstructured {
	return parseObject(`{apiVersion: example.com/v1, kind: Database, metadata: {name: orders, namespace: shop}, spec: {` + spec + `}}`)
}

func withSnapshot(objects ...runtime.Object) validate.Option {
	return validate.WithCluster(must(validate.Snapshot(objects...)))
}

// Database is the Go type of a caller's CRD.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size  *int32                         `json:"size,omitempty"`
		Pods  corev1.PodTemplateSpec         `json:"pods"`
		Disks []corev1.PersistentVolumeClaim `json:"disks,omitempty"`
	} `json:"spec"`
}

func (d *Database) DeepCopyObject() runtime.Object {
	clone := new(Database)
	utilruntime.Must(json.Unmarshal(must(json.Marshal(d)), clone))
	return clone
}

// newTypedDatabase returns a Database as a client would, with an empty TypeMeta.
func newTypedDatabase(spec string) *Database {
	db := new(Database)
	utilruntime.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(newDatabase(spec).Object, db))
	db.TypeMeta = metav1.TypeMeta{}
	return db
}

// formatFindings lists findings as "severity reason".
func formatFindings(result validate.Result) string {
	var list []string
	for _, f := range result.Findings {
		list = append(list, string(f.Severity)+" "+f.Error.Origin)
	}
	return strings.Join(list, ", ")
}
