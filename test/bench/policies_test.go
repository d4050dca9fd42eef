package bench

import (
	"strings"

	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

// renderPolicy has n rules that all match the objects here, each with every check on.
func renderPolicy(n int) []byte {
	return []byte("rules:\n" + strings.Join(generateItems(n, func(i string) string {
		return `- name: team-` + i + `
  match: {namespaces: ["team-` + i + `-*", shop, clusters]}
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  controlPlane: {}
  antiAffinity: {}
  storage: {deniedStorageClasses: [fast, legacy], fallbackStorageClass: cheap}
  crdShadow: {}
`
	}), ""))
}

func newPolicy(rules int) validate.Policy {
	return must(validate.ParsePolicy(renderPolicy(rules)))
}

func newReplicasRule(maxReplicas int32) validate.Rule {
	return validate.Rule{Replicas: &validate.Replicas{Ranges: scale.Ranges{{Min: 1, Max: maxReplicas}}}}
}

func newValidator(rule validate.Rule) *validate.Validator {
	return must(validate.New(validate.Policy{Rules: []validate.Rule{rule}}))
}

// newAllRulesValidator returns a validator with every rule on, whose cluster holds the parent of the recorded Scale.
func newAllRulesValidator() *validate.Validator {
	return must(validate.New(newPolicy(1), validate.WithCluster(must(validate.Snapshot(newDeployment())))))
}
