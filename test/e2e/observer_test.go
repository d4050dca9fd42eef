package e2e

import (
	"slices"
	"strings"
	"testing"
)

// expectDecisionLog checks that the replica logged exactly one decision for each list of substrings, in order.
func (s *scenario) expectDecisionLog(r *replica, expected ...[]string) {
	s.Helper()
	lines := slices.DeleteFunc(strings.Split(s.readLog(r), "\n"), func(line string) bool {
		return !strings.Contains(line, "Admission decision") || !strings.Contains(line, `"namespace":"`+s.namespace+`"`)
	})
	if len(lines) != len(expected) {
		s.Fatalf("got %d decisions in the log, expected %d: %q", len(lines), len(expected), lines)
	}
	for i, line := range lines {
		for _, substring := range expected[i] {
			if !strings.Contains(line, substring) {
				s.Errorf("expected %s in %s", substring, line)
			}
		}
	}
}

func TestDecisionsAreCountedAndLogged(t *testing.T) {
	s := newScenario(t)
	// Controllers write in other tests' namespaces, and to a workload that has pods.
	match := "match: {namespaces: [" + s.namespace + "], excludedGroups: [system:serviceaccounts]}"
	r := s.enforcePolicy(`
rules:
- {name: sizes, replicas: {ranges: [{max_replicas: 4}]}, ` + match + `}
- {name: soft, action: warn, replicas: {ranges: [{max_replicas: 1}]}, ` + match + `}
- {name: silent, action: audit, antiAffinity: {}, ` + match + `}
- {name: classes, storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}, ` + match + `}`)
	s.expectAllowed(newApply(formatDeployment("web", 2)), newApply(formatClaim("data", "fast")).asUser("author"))
	s.expectDenied(newRequest("scale deployment/web --replicas=5").asUser("author"))

	for series, count := range map[string]int{
		`decisions_total{action="deny",reason="replicasOutOfRange",rule="sizes"}`:         1,
		`decisions_total{action="warn",reason="replicasOutOfRange",rule="soft"}`:          2,
		`decisions_total{action="audit",reason="spreadMissing",rule="silent"}`:            2,
		`decisions_total{action="rewrite",reason="storageClassRewritten",rule="classes"}`: 1,
		`requests_total{result="allowed",webhook="validating"}`:                           2,
		`requests_total{result="denied",webhook="validating"}`:                            1,
		`requests_total{result="mutated",webhook="mutating"}`:                             1,
		`duration_seconds_count{webhook="validating"}`:                                    3,
	} {
		s.waitForMetric(r, "kubevet_admission_"+series, count)
	}
	s.expectDecisionLog(r,
		[]string{`"result":"mutated"`, `"user":"author"`, `"name":"data"`, `"rule":"classes"`},
		[]string{`"result":"denied"`, `"user":"author"`, `"name":"web"`, `"subresource":"scale"`, `"rule":"sizes","reason":"replicasOutOfRange"`},
	)
}
