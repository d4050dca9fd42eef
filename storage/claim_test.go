package storage_test

import (
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/storage"
)

const (
	goldAnnotation = "annotations: {volume.beta.kubernetes.io/storage-class: gold}"
	fastSpec       = "spec: {storageClassName: fast}"
	volumes        = "spec: {volumes: [{name: a, emptyDir: {}}, {name: b, ephemeral: {}}, {name: tmp, ephemeral: {volumeClaimTemplate: {" + fastSpec + "}}}]}"
	inVolume       = "volumes[2].ephemeral.volumeClaimTemplate." + atField
	// The second template has no metadata.
	statefulSet = "spec: {volumeClaimTemplates: [{metadata: {name: data, " + goldAnnotation + "}}, {" +
		fastSpec + "}], template: {" + volumes + "}}"
)

// formatClaims gives each claim's name, the path at which its class is denied, and its flags.
func formatClaims(claims []storage.Claim) string {
	var all []string
	for _, c := range claims {
		errs, _ := denyFast.Validate([]storage.Claim{c}, nil)
		line := fmt.Sprintf("%q %s", c.Name, strings.TrimPrefix(formatResult(errs, nil), denied))
		for i, isSet := range []bool{c.Immutable, c.Defaulted, c.Derived} {
			if isSet {
				line += []string{" immutable", " defaulted", " derived"}[i]
			}
		}
		all = append(all, line)
	}
	return strings.Join(all, "; ")
}

func TestConstructors(t *testing.T) {
	const workload, inTemplate = "spec: {template: {" + volumes + "}}", `"tmp" spec.template.spec.` + inVolume
	withOwners := func(owners string) *appsv1.ReplicaSet {
		return parseYAML[appsv1.ReplicaSet]("{metadata: {ownerReferences: [" + owners + "]}, " + workload + "}")
	}
	set := parseYAML[appsv1.StatefulSet](statefulSet)
	for name, tc := range map[string]struct {
		claims   []storage.Claim
		expected string
	}{
		"a manifest's claim":    {storage.ClaimsOf(parseYAML[corev1.PersistentVolumeClaim](fastSpec)), `"" ` + atField + " immutable"},
		"a persisted claim":     {storage.ClaimsOf(parseYAML[corev1.PersistentVolumeClaim]("{metadata: {uid: u}, " + fastSpec + "}")), `"" ` + atField + " immutable defaulted"},
		"Pod":                   {storage.ClaimsOf(parseYAML[corev1.Pod]("{metadata: {uid: u}, " + volumes + "}")), `"tmp" spec.` + inVolume + " immutable"},
		"PodTemplate":           {storage.ClaimsOf(parseYAML[corev1.PodTemplate]("template: {" + volumes + "}")), `"tmp" template.spec.` + inVolume},
		"Deployment":            {storage.ClaimsOf(parseYAML[appsv1.Deployment](workload)), inTemplate},
		"DaemonSet":             {storage.ClaimsOf(parseYAML[appsv1.DaemonSet](workload)), inTemplate},
		"ReplicationController": {storage.ClaimsOf(parseYAML[corev1.ReplicationController](workload)), inTemplate},
		"with no template":      {storage.ClaimsOf(&corev1.ReplicationController{}), ""},
		"ReplicaSet":            {storage.ClaimsOf(withOwners("{name: a}, {name: b, controller: false}")), inTemplate},
		"with a controller":     {storage.ClaimsOf(withOwners("{name: a, controller: true}, {name: b}")), inTemplate + " derived"},
		"Job":                   {storage.ClaimsOf(parseYAML[batchv1.Job](workload)), inTemplate + " immutable"},
		"CronJob":               {storage.ClaimsOf(parseYAML[batchv1.CronJob]("spec: {jobTemplate: {" + workload + "}}")), `"tmp" spec.jobTemplate.spec.template.spec.` + inVolume},
		"an annotated claim": {
			storage.ClaimsOf(parseYAML[corev1.PersistentVolumeClaim]("metadata: {" + goldAnnotation + "}")), `"" ` + atAnnotation + " immutable",
		},
		"an annotated volume": {
			storage.ClaimsOf(parseYAML[corev1.Pod]("spec: {volumes: [{name: tmp, ephemeral: {volumeClaimTemplate: {metadata: {" + goldAnnotation + "}}}}]}")),
			`"tmp" spec.volumes[0].ephemeral.volumeClaimTemplate.` + atAnnotation + " immutable",
		},
		"StatefulSet": {
			storage.ClaimsOf(set),
			`"data" spec.volumeClaimTemplates[0].` + atAnnotation + ` immutable; "" spec.volumeClaimTemplates[1].` + atField + " immutable; " + inTemplate,
		},
		"Templates": {storage.Templates(set.Spec.VolumeClaimTemplates, field.NewPath("disks")), `"data" disks[0].` + atAnnotation + `; "" disks[1].` + atField},
		"Ephemeral": {storage.Ephemeral(set.Spec.Template.Spec.Volumes, field.NewPath("pod", "volumes")), `"tmp" pod.` + inVolume},
		"by hand":   {newClaims(withClass("fast"), func(c *storage.Claim) { c.Path = field.NewPath("spec", "disk") }), `"data" spec.disk.` + atField},
	} {
		if got := formatClaims(tc.claims); got != tc.expected {
			t.Errorf("%s:\ngot      %s\nexpected %s", name, got, tc.expected)
		}
	}
}

// Rewrite takes nil for a create, so an old object that has no claims must not give nil.
func TestOnlyANilObjectGivesNilClaims(t *testing.T) {
	if storage.ClaimsOf((*corev1.Pod)(nil)) != nil {
		t.Error("a nil Pod has claims")
	}
	if storage.ClaimsOf(&corev1.Pod{}) == nil || storage.Templates(nil, nil) == nil || storage.Ephemeral(nil, nil) == nil {
		t.Error("an object with no claims looks like a create")
	}
}

func TestClaimsOfOneNameInTwoListsDoNotPair(t *testing.T) {
	newClaimPair := func(first, second string) []storage.Claim {
		return []storage.Claim{
			{Name: "data", Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: &first}, Path: field.NewPath("a"), InList: true},
			{Name: "data", Spec: &corev1.PersistentVolumeClaimSpec{StorageClassName: &second}, Path: field.NewPath("b"), InList: true},
		}
	}
	errs, warnings := storage.Rule{Denied: []string{"fast"}}.Validate(newClaimPair("fast", "fast"), newClaimPair("fast", "slow"))
	if len(errs) != 1 || errs[0].Field != "b[0].spec.storageClassName" || len(warnings) != 1 {
		t.Errorf("got %v and the warnings %v", errs, warnings)
	}
}

func TestPathMayLocateTheClassField(t *testing.T) {
	rule := storage.Rule{RequireClass: true, Fallback: "cheap"}
	claims := []storage.Claim{{Path: field.NewPath("spec", "journalClass"), AtClass: true}}
	if errs, _ := rule.Validate(claims, nil); len(errs) != 1 || errs[0].Field != "spec.journalClass" {
		t.Errorf("got %v", errs)
	}
	if patch, err := rule.Rewrite(claims, nil).JSONPatch(); err != nil || string(patch) != `[{"op":"add","path":"/spec/journalClass","value":"cheap"}]` {
		t.Errorf("got %s, %v", patch, err)
	}
}
