package validate_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/validate"
)

func newV1Policy() validate.Policy {
	return validate.Policy{
		Rules: []validate.Rule{{
			Name: "platform",
			Match: validate.Match{
				Namespaces: []string{"team-*"}, ExcludedNamespaces: []string{"team-sandbox"},
				Kinds:         []string{"Deployment.apps", "Rollout.argoproj.io"},
				ExcludedUsers: []string{"break-glass"}, ExcludedGroups: []string{"admins"},
			},
			Action: validate.ActionDeny, WarnOnly: []string{scale.ReasonEvenWithStackedEtcd},
			Replicas:     &validate.Replicas{Ranges: scale.Ranges{{Min: 1, Max: 4}, {}}},
			ControlPlane: &validate.ControlPlane{},
			AntiAffinity: &affinity.Rule{MinReplicas: 3, TopologyKeys: []string{"topology.kubernetes.io/zone"}, Required: true},
			Storage:      &validate.Storage{DeniedStorageClasses: []string{"fast", ""}, FallbackStorageClass: "cheap"},
			CRDShadow:    &validate.CRDShadow{KubernetesVersion: "1.30"},
		}, {
			Action:  validate.ActionWarn,
			Storage: &validate.Storage{AllowedStorageClasses: []string{"cheap"}, MustExist: true, RequireClass: true},
		}},
		CustomKinds: []validate.CustomKind{{
			Group: "argoproj.io", Kind: "Rollout", Resource: "rollouts",
			ReplicasPath: "spec.replicas", PodTemplatePath: "spec.template", ClaimTemplatesPath: "spec.volumeClaimTemplates",
			Controllers: []string{"system:serviceaccount:argo-rollouts:argo-rollouts"},
		}},
	}
}

func TestReleasedPolicyParsesInEveryEncoding(t *testing.T) {
	file := string(must(os.ReadFile("testdata/policies/v1.yaml")))
	encodeUTF16 := func(order unicode.Endianness) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(file))
	}
	for name, text := range map[string]string{
		"as released":             file,
		"byte order mark":         "\ufeff" + file,
		"CRLF":                    strings.ReplaceAll(file, "\n", "\r\n"),
		"UTF-16 little-endian":    encodeUTF16(unicode.LittleEndian),
		"UTF-16 big-endian":       encodeUTF16(unicode.BigEndian),
		"between empty documents": "---\n# nothing\n---\n" + file + "---\n",
		"release without quotes":  strings.Replace(file, `"1.30"`, "1.30", 1),
		"JSON with tabs":          string(must(json.MarshalIndent(newV1Policy(), "", "\t"))),
	} {
		t.Run(name, func(t *testing.T) {
			policy, err := validate.ParsePolicy([]byte(text))
			if diff := cmp.Diff(newV1Policy(), policy); err != nil || diff != "" {
				t.Errorf("error %v; (-expected +actual):\n%s", err, diff)
			}
		})
	}
}

func TestPolicyMayUseEveryEscapeOfJSON(t *testing.T) {
	policy, err := validate.ParsePolicy([]byte("\t" + `{"rules": [{"name": "a\/\ud83d\ude00` + "\u0085\x7f" + `", "controlPlane": {}}]}`))
	if err != nil || policy.Rules[0].Name != "a/\U0001F600\u0085\x7f" {
		t.Errorf("got %+v, %v", policy, err)
	}
}

func TestInvalidPolicyIsRejectedWithAFieldPath(t *testing.T) {
	formatRule := func(body string) string { return "rules: [{controlPlane: {}}, {" + body + "}]" }
	formatCustomKind := func(body string) string { return "rules: []\ncustomKinds: [{" + body + "}]" }
	const rollout = "group: argoproj.io, kind: Rollout, resource: rollouts"
	for _, tc := range []struct{ policy, expected string }{
		{"", "the file is empty"},
		{"# only a comment", "the file is empty"},
		{"rules: []\n---\nrules: []", "more than one document"},
		{"rules: [", "line 1"},
		{"rules:\n\t- controlPlane: {}", "indent with spaces"},
		{"```yaml\nrules: []\n```", "remove the Markdown fence"},
		{"[]", "must be an object"},
		{"customKinds: []", "rules: missing key"},
		{"Rules: []", "Rules: unknown key"},
		{formatRule("storage: {deniedStorageClass: [fast]}"), "rules[1].storage.deniedStorageClass: unknown key; the keys here are: allowedStorageClasses"},
		{formatRule("replicas: {ranges: [{minReplicas: 1, max_replicas: 2}]}"), "rules[1].replicas.ranges[0].minReplicas: unknown key"},
		{formatRule("controlPlane: {}, controlPlane: {}"), "rules[1].controlPlane: repeated key"},
		{formatRule("controlPlane: "), "rules[1].controlPlane: has no value; write {}"},
		{formatRule("name: idle"), "rules[1]: the rule is empty"},
		{"rules: [{name: a, controlPlane: {}}, {name: a, controlPlane: {}}]", `rules[1].name: "a" is the name of an earlier rule`},
		{formatRule("controlPlane: {}, action: Deny"), `rules[1].action: "Deny" must be deny, warn or audit`},
		{formatRule("controlPlane: {}, warnOnly: [replicasEven]"), `rules[1].warnOnly[0]: "replicasEven" is not a reason code`},
		{formatRule("controlPlane: {}, match: {namespaces: ['team-.+']}"), "rules[1].match.namespaces[0]"},
		{formatRule("controlPlane: {}, match: {excludedNamespaces: [Prod]}"), "rules[1].match.excludedNamespaces[0]"},
		{formatRule("controlPlane: {}, match: {kinds: [Deployment]}"), `rules[1].match.kinds[0]: "Deployment" is not a kind`},
		{formatRule("controlPlane: {}, match: {kinds: Pod}"), "rules[1].match.kinds: must be a list"},
		{formatRule("replicas: {ranges: []}"), "rules[1].replicas.ranges: needs a range"},
		{formatRule("replicas: {ranges: [{min_replicas: 1}]}"), "rules[1].replicas.ranges[0].max_replicas: missing key"},
		{formatRule("replicas: {ranges: [{min_replicas: 5, max_replicas: 4}]}"), "rules[1].replicas.ranges[0].min_replicas: 5 is above max_replicas, 4"},
		{formatRule("replicas: {ranges: [{min_replicas: -1, max_replicas: 4}]}"), "min_replicas: -1 must not be negative"},
		{formatRule("replicas: {ranges: [{max_replicas: 4294967300}]}"), "max_replicas: must be a whole number that fits in 32 bits"},
		{formatRule("replicas: {ranges: [{max_replicas: '4'}]}"), "max_replicas: must be a number, not a string"},
		{formatRule("antiAffinity: {minReplicas: 0}"), "rules[1].antiAffinity.minReplicas: must be at least 1"},
		{formatRule("antiAffinity: {topologyKeys: ['.*/zone']}"), "rules[1].antiAffinity.topologyKeys[0]"},
		{formatRule("storage: {}"), "rules[1].storage: forbids nothing"},
		{formatRule("storage: {deniedStorageClasses: [a], allowedStorageClasses: [b]}"), "rules[1].storage: has both"},
		{formatRule("storage: {deniedStorageClasses: [a], fallbackStorageClass: a}"), `rules[1].storage.fallbackStorageClass: "a" is forbidden`},
		{formatRule("storage: {allowedStorageClasses: [a], fallbackStorageClass: b}"), `rules[1].storage.fallbackStorageClass: "b" is forbidden`},
		{formatRule("storage: {deniedStorageClasses: ['fast-.+']}"), "rules[1].storage.deniedStorageClasses[0]"},
		{formatRule("crdShadow: {kubernetesVersion: '1.29'}"), `rules[1].crdShadow.kubernetesVersion: unknown Kubernetes release "1.29"`},
		{formatRule("crdShadow: {kubernetesVersion: '1.99'}"), "rules[1].crdShadow.kubernetesVersion"},
		{formatCustomKind(rollout), "customKinds[0]: gives the rules nothing to read"},
		{formatCustomKind("group: argoproj.io/v1, kind: Rollout, resource: rollouts, replicasPath: spec.n"), "customKinds[0].group"},
		{formatCustomKind("group: argoproj.io, kind: Rollout, resource: Rollouts, replicasPath: spec.n"), "customKinds[0].resource"},
		{formatCustomKind(rollout + ", replicasPath: 'spec.pools[0].size'"), "customKinds[0].replicasPath"},
		{formatCustomKind(rollout + ", replicasPath: spec, podTemplatePath: spec.template"), "customKinds[0]: its paths overlap"},
		{formatCustomKind(rollout + ", replicasPath: spec.n}, {" + rollout + ", replicasPath: spec.n"), "customKinds[1].kind"},
	} {
		if _, err := validate.ParsePolicy([]byte(tc.policy)); err == nil || !strings.Contains(err.Error(), tc.expected) {
			t.Errorf("%s\ngot %v\nexpected %s", tc.policy, err, tc.expected)
		}
	}
}

func TestNewChecksAPolicyBuiltInGo(t *testing.T) {
	if _, err := validate.New(validate.Policy{Rules: []validate.Rule{{Name: "idle"}}}); err == nil || !strings.Contains(err.Error(), "rules[0]: the rule is empty") {
		t.Errorf("an empty rule gave %v", err)
	}
	if _, err := validate.New(newV1Policy()); err == nil || !strings.Contains(err.Error(), "rules[1].storage.mustExist: needs a Cluster") {
		t.Errorf("mustExist with no Cluster gave %v", err)
	}
}

func TestValidatorSharesNothingWithItsPolicy(t *testing.T) {
	policy := newV1Policy()
	v := must(validate.New(policy, withManifests()))
	obj := parseObject(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: team-a}, spec: {replicas: 5, template: {spec: {volumes: [
		{name: a, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}]}}}}`)
	before := must(v.Check(t.Context(), obj))
	if diff := cmp.Diff(newV1Policy(), policy); diff != "" || len(before.Errors()) != 3 {
		t.Fatalf("errors %v; New changed the policy:\n%s", before.Errors(), diff)
	}

	r := &policy.Rules[0]
	r.Match.Namespaces[0], r.Match.ExcludedNamespaces[0], r.WarnOnly[0] = "other", "team-a", scale.ReasonOutOfRange
	r.Replicas.Ranges[0].Max, r.AntiAffinity.TopologyKeys[0], r.Storage.DeniedStorageClasses[0] = 9, "rack", "slow"
	if diff := cmp.Diff(before, must(v.Check(t.Context(), obj))); diff != "" {
		t.Errorf("(-before +after):\n%s", diff)
	}
}
