package validate_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/validate"
)

var runsFullFloods = flag.Bool("limits.full", false, "fill every body of TestLimitsOnFloods to the limits, under 1, 10 and 100 rules")

const (
	rolloutMembers = `"kind":{"group":"argoproj.io","version":"v1","kind":"Rollout"},` +
		`"resource":{"group":"argoproj.io","version":"v1","resource":"rollouts"}`
	controlPlaneMembers = `"kind":{"group":"controlplane.cluster.x-k8s.io","version":"v1beta2","kind":"KubeadmControlPlane"},` +
		`"resource":{"group":"controlplane.cluster.x-k8s.io","version":"v1beta2","resource":"kubeadmcontrolplanes"}`
	searchMembers = `"kind":{"group":"example.com","version":"v1","kind":"Search"},` +
		`"resource":{"group":"example.com","version":"v1","resource":"searches"}`

	floodKinds = fuzzCustomKinds + `
- group: example.com
  kind: Search
  resource: searches
  components:
  - {path: "spec.keyed[*]", keyPath: name, replicasPath: size, podTemplatePath: pods, storageClassPaths: [class]}
  - {path: "spec.unkeyed[*]", replicasPath: size, podTemplatePath: pods, storageClassPaths: [class]}
  - {path: spec.mapped.*, replicasPath: size, affinityPath: affinity, claimTemplatesPath: claims}`
)

// newFloodValidator has every check in each rule. The last rule denies, so that the findings of the others come first.
func newFloodValidator(ruleCount int) *validate.Validator {
	policy := must(validate.ParsePolicy([]byte(allChecksPolicy + floodKinds)))
	policy.Rules = slices.Repeat(policy.Rules, ruleCount)
	for i := range policy.Rules {
		policy.Rules[ruleCount-1-i].Action = []validate.Action{validate.ActionDeny, validate.ActionWarn, validate.ActionAudit}[i%3]
	}
	return must(validate.New(policy))
}

// flood is an object with a violation and a very long list. In obj, @ is the placeholder for the repeated item.
type flood struct{ kind, obj, item string }

// listFloods uses the shortest items, which have the highest cost per byte of the body.
func listFloods() map[string]flood {
	formatPod := func(spec string) string { return `{"spec":{"replicas":2,"template":{"spec":{` + spec + `}}}}` }
	formatTerms := func(members string) string {
		return formatPod(`"affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[` + members + `]}}`)
	}
	formatNames := func(members string) string {
		return `{"spec":{"group":"apps","versions":[{"name":"v1","served":true}],"names":{` + members + `}}}`
	}
	return map[string]flood{
		"claims":            {statefulSetMembers, `{"spec":{"volumeClaimTemplates":[@]}}`, `{}`},
		"denied claims":     {statefulSetMembers, `{"spec":{"volumeClaimTemplates":[@]}}`, `{"spec":{"storageClassName":"fast"}}`},
		"annotated claims":  {statefulSetMembers, `{"spec":{"volumeClaimTemplates":[@]}}`, `{"metadata":{"annotations":{"volume.beta.kubernetes.io/storage-class":"fast"}}}`},
		"mistyped claims":   {statefulSetMembers, `{"spec":{"replicas":9,"volumeClaimTemplates":[@]}}`, `0`},
		"after an overflow": {statefulSetMembers, `{"metadata":1e999,"spec":{"volumeClaimTemplates":[@]}}`, `{}`},
		"volumes":           {deploymentMembers, formatPod(`"volumes":[@]`), `{}`},
		"ephemeral volumes": {deploymentMembers, formatPod(`"volumes":[@]`), `{"ephemeral":{"volumeClaimTemplate":{}}}`},
		"required terms":    {deploymentMembers, formatTerms(`@`), `{}`},
		"preferred terms":   {deploymentMembers, formatPod(`"affinity":{"podAntiAffinity":{"preferredDuringSchedulingIgnoredDuringExecution":[@]}}`), `{}`},
		"constraints":       {deploymentMembers, formatPod(`"topologySpreadConstraints":[@]`), `{"whenUnsatisfiable":"DoNotSchedule","maxSkew":9}`},
		"containers":        {deploymentMembers, formatPod(`"containers":[@]`), `{}`},
		"init containers":   {deploymentMembers, formatPod(`"initContainers":[@]`), `{}`},
		"restart policies":  {deploymentMembers, formatPod(`"initContainers":[@]`), `{"ports":[{}],"restartPolicy":"#"}`},
		"ports":             {deploymentMembers, formatPod(`"containers":[{"ports":[@]}]`), `{}`},
		"labels":            {deploymentMembers, `{"spec":{"replicas":2,"template":{"metadata":{"labels":{@}}}}}`, `"#":""`},
		"selector labels":   {deploymentMembers, formatTerms(`{"labelSelector":{"matchLabels":{@}}}`), `"#":""`},
		"expressions":       {deploymentMembers, formatTerms(`{"labelSelector":{"matchExpressions":[@]}}`), `{}`},
		"values":            {deploymentMembers, formatTerms(`{"labelSelector":{"matchExpressions":[{"key":"a","operator":"In","values":[@]}]}}`), `""`},
		"namespaces":        {deploymentMembers, formatTerms(`{"namespaces":[@]}`), `""`},
		"empty label keys":  {deploymentMembers, formatTerms(`{"labelSelector":{},"matchLabelKeys":[@]}`), `""`},
		"label keys":        {deploymentMembers, formatTerms(`{"matchLabelKeys":[@]}`), `"#"`},
		"owners":            {replicaSetMembers, `{"metadata":{"ownerReferences":[@]},"spec":{"replicas":9}}`, `{}`},
		"etcd settings":     {controlPlaneMembers, `{"spec":{"replicas":0,"kubeadmConfigSpec":{"clusterConfiguration":{"etcd":{"external":{@}}}}}}`, `"#":0`},
		"versions":          {crdMembers, `{"spec":{"group":"apps","versions":[{"name":"v1","served":true},@]}}`, `{}`},
		"served versions":   {crdMembers, `{"spec":{"group":"apps","versions":[@]}}`, `{"name":"#","served":true}`},
		"short names":       {crdMembers, formatNames(`"shortNames":[@]`), `"po"`},
		"categories":        {crdMembers, formatNames(`"categories":[@]`), `"pods"`},
		"groups":            {deploymentMembers + `,"userInfo":{"groups":[@]}`, formatPod(""), `""`},
		"unreadable custom": {rolloutMembers, `{"spec":{"replicas":"9","x":[@]}}`, `{}`},
		"repeated specs":    {deploymentMembers, `{@,"spec":{"replicas":9}}`, `"spec":{}`},
		"unread items":      {deploymentMembers, `{"status":[@],"spec":{"replicas":9}}`, `0`},

		"keyed components":    {searchMembers, `{"spec":{"keyed":[@]}}`, `{"name":"#","size":8,"class":"fast"}`},
		"repeated keys":       {searchMembers, `{"spec":{"keyed":[@]}}`, `{"size":8}`},
		"unkeyed components":  {searchMembers, `{"spec":{"unkeyed":[@]}}`, `{"size":8,"class":"fast","pods":{"spec":{"nodeName":"#"}}}`},
		"mapped components":   {searchMembers, `{"spec":{"mapped":{@}}}`, `"#":{"size":8,"affinity":{}}`},
		"valid components":    {searchMembers, `{"spec":{"unkeyed":[@,{"size":9}]}}`, `{}`},
		"a component's terms": {searchMembers, `{"spec":{"unkeyed":[{"size":2,"pods":{"spec":{"topologySpreadConstraints":[@]}}}]}}`, `{}`},
	}
}

// listLengths returns the item count that fills a body, and the highest that is not rejected for its length.
func (f flood) listLengths(review string) []int {
	itemBytes, itemWeight := len(strings.Replace(f.item, "#", "123456", 1))+1, 1+strings.Count(f.item, "[")
	if f.kind == searchMembers && !strings.Contains(f.obj, "pods") {
		itemWeight = 4 // A component counts as this many items.
	}
	if strings.Contains(f.item, "annotations") {
		itemWeight++ // A claim's class annotation counts as an item.
	}
	maxItemCount := (validate.MaxReviewBytes - len(review)) / strings.Count(review, "@") / itemBytes
	return slices.Compact([]int{maxItemCount, min(maxItemCount, (decode.MaxItems-8)/itemWeight)})
}

func TestLimitsOnFloods(t *testing.T) {
	skipUnderRace(t)
	// Without -limits.full, only these are filled: the most expensive, and one for each cause of a rejection.
	alwaysFull := []string{"constraints", "unkeyed components", "after an overflow", "groups", "unreadable custom", "repeated specs", "unread items"}
	ruleCounts := []int{10}
	if *runsFullFloods {
		ruleCounts = []int{1, 10, 100}
	}
	for _, ruleCount := range ruleCounts {
		v := newFloodValidator(ruleCount)
		for name, f := range listFloods() {
			reviews := map[string]string{"create": formatCreateReview(f.kind, `"object":`+f.obj), "update": formatUpdateReview(f.kind, f.obj, f.obj)}
			if strings.Contains(f.item, `"size":8`) {
				// Each component changes, and still only warns.
				reviews["decrease"] = reviews["update"]
			}
			for operation, review := range reviews {
				lengths := f.listLengths(review)
				if !*runsFullFloods && !slices.Contains(alwaysFull, name) {
					lengths = []int{4000}
				}
				for _, length := range lengths {
					t.Run(fmt.Sprintf("%d rules/%s/%s/%d", ruleCount, name, operation, length), func(t *testing.T) {
						body := strings.ReplaceAll(review, "@", formatList(f.item, length))
						if operation == "decrease" {
							obj, old, _ := strings.Cut(body, `"oldObject"`)
							body = obj + `"oldObject"` + strings.ReplaceAll(old, `"size":8`, `"size":9`)
						}
						admitted, mutated := postWithinLimits(t, v.AdmitHandler(), body), postWithinLimits(t, v.MutateHandler(), body)
						t.Log(classifyResponse(admitted), "and", classifyResponse(mutated))
						if admitted.Allowed && (operation == "create" || len(admitted.Warnings) == 0) {
							t.Error("the violation was not reported")
						}
						// A response without the UID is a failed call, which failurePolicy: Ignore admits.
						if admitted.UID == "" && name != "groups" {
							t.Errorf("the review was not read: %v", admitted)
						}
					})
				}
			}
		}
	}
}
