package bench

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/validate"
)

// elasticsearch has the shape of ECK's kind, whose module the benchmarks do not import.
type elasticsearch struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Version  string    `json:"version"`
		NodeSets []nodeSet `json:"nodeSets"`
	} `json:"spec"`
}

type nodeSet struct {
	Name                 string                         `json:"name"`
	Count                int32                          `json:"count"`
	PodTemplate          corev1.PodTemplateSpec         `json:"podTemplate"`
	VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates,omitempty"`
}

func (e *elasticsearch) DeepCopyObject() runtime.Object {
	return decodeJSON[elasticsearch](encodeJSON(e))
}

// newElasticsearch has node sets of three nodes that spread, each with one claim of a class.
func newElasticsearch(nodeSetCount int, class string) *elasticsearch {
	e := &elasticsearch{APIVersion: "elasticsearch.k8s.elastic.co/v1", Kind: "Elasticsearch", Namespace: "shop", Name: "logs"}
	s := newStatefulSet(1, class)
	e.Spec.Version, e.Spec.NodeSets = "9.0.0", generateItems(nodeSetCount, func(i string) nodeSet {
		s := s.DeepCopy()
		return nodeSet{"pool-" + i, 3, s.Spec.Template, s.Spec.VolumeClaimTemplates}
	})
	return e
}

var elasticsearchRule = rule[*elasticsearch]{"elasticsearch", func() *elasticsearch { return newElasticsearch(3, allowedClass) }, func(e *elasticsearch) ruleCall {
	r := newReplicasRule(4)
	r.Storage = &validate.Storage{DeniedStorageClasses: listDeniedClasses()}
	v := must(validate.New(validate.Policy{Rules: []validate.Rule{r}, Presets: map[string]validate.Preset{"eck": {}}}))
	return func() (field.ErrorList, error) {
		result, err := v.Check(context.Background(), e)
		return result.Errors(), err
	}
}}
