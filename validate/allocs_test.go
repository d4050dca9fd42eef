//go:build !race

package validate_test

import (
	"context"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/validate"
)

const allRules = oneToFour + ", antiAffinity: {}, controlPlane: {}, crdShadow: {}, " + fastToCheap

func TestCheckOfAPassingTypedObjectAllocatesNothing(t *testing.T) {
	const allKeys = `existingViolations: deny, message: text, match: {
		namespaces: ['s*'], excludedNamespaces: ['kube-*'], names: ['shop/*'], excludedNames: [legacy], excludedKinds: [Pod],
		excludedUsers: ['admin-*'], excludedGroups: ['admins-*'], objectSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]},
		namespaceSelector: {matchLabels: {tenant: a, kubernetes.io/metadata.name: shop}}}, `
	checkCount := 0
	v, ctx := mustNewValidator(formatPolicy(allKeys+allRules+", "+registryRule, allKeys+"checks: {count: {}}", "crdShadow: {}", "action: audit, storage: {allowedStorageClasses: ['c*', '*w']}"),
		withRegistryCheck, validate.WithCheck("count", databaseResource, func(context.Context, *Database, struct{}) (field.ErrorList, error) {
			checkCount++
			return nil, nil
		})), t.Context()
	for _, obj := range []runtime.Object{
		toTyped(withMetadata(newWorkload("Deployment", 3, ownTerm), "labels: {tier: web}")),
		toTyped(withMetadata(newDeploymentWithImages("example.com/web"), "name: '', generateName: web-")),
		toTyped(newStatefulSet("cheap", "slow")), newTypedDatabase("size: 1"), newTypedCRD(),
	} {
		for _, old := range []runtime.Object{nil, obj} {
			allocs := testing.AllocsPerRun(100, func() {
				if result, err := v.CheckUpdate(ctx, obj, old); err != nil || len(result.Findings) > 0 || result.Name == "" {
					t.Fatal(result, err)
				}
			})
			if allocs != 0 {
				t.Errorf("a %T over a %T took %v allocations", obj, old, allocs)
			}
		}
	}
	if checkCount == 0 {
		t.Error("the caller's check was not called")
	}
}

// typedCRD has the fields of apiextensions' CustomResourceDefinition that claim names.
type typedCRD struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group string `json:"group"`
		Names struct {
			Kind   string `json:"kind"`
			Plural string `json:"plural"`
		} `json:"names"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	} `json:"spec"`
}

func (c *typedCRD) DeepCopyObject() runtime.Object { return new(*c) }

func newTypedCRD() (crd *typedCRD) {
	utilruntime.Must(yaml.Unmarshal([]byte(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com},
  spec: {group: example.com, names: {kind: Widget, plural: widgets}, versions: [{name: v1, served: true}]}}`), &crd))
	return crd
}
