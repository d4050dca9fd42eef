package affinity_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
)

func TestValidateSettings(t *testing.T) {
	if errs := append(affinity.Rule{}.ValidateSettings(nil), threeZones.ValidateSettings(nil)...); len(errs) > 0 {
		t.Errorf("valid rules give %v", errs)
	}
	rule := affinity.Rule{
		MinReplicas: -1, TopologyKeys: []string{hostKey, "topology.*"}, DomainCounts: map[string]int32{"rack": 0, "not a key": 1, "row": 1},
	}
	var paths []string
	for _, err := range rule.ValidateSettings(field.NewPath("rule")) {
		paths = append(paths, err.Field)
	}
	expected := []string{"rule.minReplicas", "rule.topologyKeys[1]", "rule.domainCounts", "rule.domainCounts[rack]"}
	if diff := cmp.Diff(expected, paths); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func TestInvalidSettingsReplaceFindings(t *testing.T) {
	rule := affinity.Rule{TopologyKeys: []string{"topology.*"}}
	validated, _ := rule.Validate(newPods(zoneTerm), nil)
	resized, _ := rule.ValidateResize(newPods(zoneTerm), 1, 9)
	for i, errs := range []field.ErrorList{validated, resized, rule.MatchTerm(&corev1.PodAffinityTerm{}, newPods(), nil)} {
		if len(errs) != 1 || errs[0].Type != field.ErrorTypeInternal || !strings.Contains(errs[0].Detail, "topologyKeys[0]") {
			t.Errorf("call %d: got %v", i, errs)
		}
	}
}
