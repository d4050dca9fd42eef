package bench

import (
	"context"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

func BenchmarkReaders(b *testing.B) { benchmarkRows(b, listReaderRows()) }
func TestReaders(t *testing.T)      { testRows(t, listReaderRows()) }

// database is a custom kind with the fields of a StatefulSet.
type database appsv1.StatefulSet

func (d *database) DeepCopyObject() runtime.Object {
	return (*database)((*appsv1.StatefulSet)(d).DeepCopy())
}

func listReaderRows() (rows []row) {
	for _, class := range []struct{ name, expected string }{{allowedClass, pass}, {deniedClass, fail}} {
		rows = append(rows, row{"typed custom kind, " + class.expected, class.expected, func() []variant {
			policy := newPolicy(1)
			policy.CustomKinds = []validate.CustomKind{*decodeJSON[validate.CustomKind]([]byte(`{
				"group": "example.com", "kind": "Database", "resource": "databases",
				"replicasPath": "spec.replicas", "podTemplatePath": "spec.template", "claimTemplatesPath": "spec.volumeClaimTemplates"}`))}
			v, custom := must(validate.New(policy)), (*database)(newStatefulSet(2, class.name))
			custom.APIVersion, custom.Kind = "example.com/v1", "Database"
			return []variant{newCheckVariant("impl=kubevet", v, custom, nil), newCheckVariant("impl=StatefulSet", v, newStatefulSet(2, class.name), nil)}
		}}, row{"unstructured StatefulSet, " + class.expected, class.expected, func() []variant { return newUnstructuredVariants(class.name) }})
	}
	return rows
}

// newUnstructuredVariants times Check beside the conversion to a typed object alone.
func newUnstructuredVariants(class string) []variant {
	v, obj := newAllRulesValidator(), toUnstructured(newStatefulSet(2, class))
	convert := func() (*appsv1.StatefulSet, error) {
		typed := new(appsv1.StatefulSet)
		return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, typed)
	}
	return []variant{
		newCheckVariant("impl=kubevet", v, obj, nil),
		newVariant("impl=FromUnstructured", convert, func(typed *appsv1.StatefulSet) (string, error) {
			return describeCheckResult(must(v.Check(context.Background(), typed)))
		}),
	}
}
