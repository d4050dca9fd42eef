package validate_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

func TestVerifyCustomKind(t *testing.T) {
	unserved := newStoreVersion(parseSchemaShorthand(t, `{removed: integer}`), "")
	unserved["served"] = false
	crd := newStoreCRD(unserved, newStoreVersion(parseSchemaShorthand(t, `{oldSurge: intOrString}`), ""), newStoreVersion(parseSchemaShorthand(t, `{
		replicas: integer, shards: integer, surge: intOrString, template: Template, affinity: Affinity, spread: Constraints,
		labels: {"*": string}, claims: [Claim], ref: {name: string}, config: opaque, pruned: object,
		extensible: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {known: {type: boolean}}},
		embedded: {type: object, x-kubernetes-embedded-resource: true},
		pools: [{name: string, size: integer}], roles: {"*": {size: integer, class: string}}}`), ".spec.replicas"))

	for _, c := range []struct {
		declaration string
		// expected lists the fields of the errors.
		expected string
	}{
		{`{replicasPath: .spec.replicas, maxSurgePaths: [spec.surge, spec.oldSurge], podTemplatePath: spec.template, templateRefPath: spec.ref, claimTemplatesPath: spec.claims}`, ""},
		{`{affinityPath: spec.affinity, topologySpreadConstraintsPath: spec.spread, nodeSelectorPath: spec.labels, podLabelsPath: metadata.labels}`, ""},
		{`{podLabelsPath: spec.embedded.metadata.labels, storageClassPaths: ["spec.config.a[*].b.*", spec.extensible.a, spec.roles.*.class, spec.roles.query.class]}`, ""},
		{`{components: [{path: "spec.pools[*]", keyPath: name, replicasPath: size, templateRefPath: spec.ref, controlPlane: {externalEtcdPath: name}}]}`, ""},
		{`{replicasPath: spec.shards, scaleReplicasPath: .spec.replicas}`, ""},
		{`{autoscaler: {targetRefPath: spec.ref, minReplicasPath: spec.shards, maxReplicasPath: spec.replicas}}`, ""},

		{`{group: example.org, kind: store, resource: store}`, "group kind resource"},
		{`{storageClassPaths: [spec.clas, spec.pruned.a, spec.extensible.known, "spec.extensible[*]", spec.pools.name, spec.pools.*.name, "spec.roles[*].class", "a[0]"]}`,
			"storageClassPaths[0] storageClassPaths[1] storageClassPaths[2] storageClassPaths[3] storageClassPaths[4] storageClassPaths[5] storageClassPaths[6] storageClassPaths[7]"},
		{`{maxSurgePaths: [spec.removed, spec.ref], podTemplatePath: spec.template.spec, templateRefPath: spec.affinity, claimTemplatesPath: spec.pools}`,
			"maxSurgePaths[0] maxSurgePaths[1] podTemplatePath templateRefPath claimTemplatesPath"},
		{`{affinityPath: spec.template, topologySpreadConstraintsPath: spec.affinity, nodeSelectorPath: spec.roles, podLabelsPath: spec.ref}`,
			"affinityPath topologySpreadConstraintsPath nodeSelectorPath podLabelsPath"},
		{`{components: [{path: spec.pools, replicasPath: size}, {path: "spec.pools[*]", keyPath: id, replicasPath: name, controlPlane: {externalEtcdPath: etcd}}]}`,
			"components[0].path components[1].keyPath components[1].replicasPath components[1].controlPlane.externalEtcdPath"},
		{`{autoscaler: {targetRefPath: spec.ref.name, minReplicasPath: spec.min, maxReplicasPath: spec.ref}}`,
			"autoscaler.targetRefPath autoscaler.minReplicasPath autoscaler.maxReplicasPath"},
		{`{replicasPath: spec.shards}`, "scaleReplicasPath"},
		{`{replicasPath: spec.replicas, scaleReplicasPath: spec.shards}`, "scaleReplicasPath"},
		{`{components: [{path: spec, replicasPath: replicas}]}`, "scaleReplicasPath"},
	} {
		errs := validate.VerifyCustomKind(parseStoreKind(t, c.declaration), crd)
		var fields []string
		for _, err := range errs {
			fields = append(fields, err.Field)
		}
		if !slices.Equal(fields, strings.Fields(c.expected)) {
			t.Errorf("%s: got %v; expected errors at %q", c.declaration, errs, c.expected)
		}
	}
}

func TestVerifyCustomKindNamesTheCause(t *testing.T) {
	crd := newStoreCRD(newStoreVersion(parseSchemaShorthand(t, `{size: string}`), ""))
	for declaration, expected := range map[string]string{
		`{resource: store}`:               `must be "stores"`,
		`{replicasPath: spec.pool.count}`: `has no "spec.pool"`,
		`{replicasPath: spec.size}`:       `of type "string"`,
		`{scaleReplicasPath: spec.size}`:  "no scale subresource",
	} {
		if errs := validate.VerifyCustomKind(parseStoreKind(t, declaration), crd); len(errs) != 1 || !strings.Contains(errs[0].Detail, expected) {
			t.Errorf("%s: got %v; expected one error with %q", declaration, errs, expected)
		}
	}
}

func TestVerifyCustomKindReportsUnreadableCRD(t *testing.T) {
	if errs := validate.VerifyCustomKind(validate.CustomKind{}, nil); len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal {
		t.Errorf("got %v; expected one internal error", errs)
	}
}
