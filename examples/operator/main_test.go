package main

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/validate"
)

func writeTempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// runOperator runs the program with no cluster to find.
func runOperator(t *testing.T, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", writeTempFile(t, "no kubeconfig"))
	var out, errOut strings.Builder
	code = run(t.Context(), args, &out, &errOut)
	return code, out.String(), errOut.String()
}

// getPrintedObject returns the object of a kind that a command prints.
func getPrintedObject[T any](t *testing.T, kind string, args ...string) (obj T) {
	t.Helper()
	_, stdout, stderr := runOperator(t, args...)
	for document := range strings.SplitSeq(stdout, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			if err := yaml.UnmarshalStrict([]byte(document), &obj); err != nil {
				t.Fatal(err)
			}
			return obj
		}
	}
	t.Fatalf("no %s in:\n%s%s", kind, stdout, stderr)
	return obj
}

func TestBadInputIsRejectedWithItsCause(t *testing.T) {
	const policy, certificate = "-policy=policy.yaml", "-cert-manager-certificate=kubevet"
	for expected, args := range map[string][]string{
		"Usage: operator":                  {"help"},
		"-policy is required":              {"rbac"},
		"unexpected argument":              {"rbac", policy, "more"},
		"not defined: -image":              {"rbac", policy, "-image=a"},
		"absent.yaml":                      {"rbac", "-policy=absent.yaml"},
		"rules[0].replica":                 {"rbac", "-policy", writeTempFile(t, "rules: [{replica: {}}]")},
		"1048576":                          {"rbac", "-policy", writeTempFile(t, "rules: [{crdShadow: {}}]\n"+strings.Repeat("#", validate.MaxPolicyBytes))},
		`"" is not a valid namespace name`: {"rbac", policy, "-namespace="},
		"absent.yml does not exist":        {"rbac", policy, "-alternate-policy=absent.yml"},
		"reading the alternate policy":     {"serve", policy, "-alternate-policy", t.TempDir()},
		"the alternate policy: invalid":    {"serve", policy, "-alternate-policy", writeTempFile(t, "")},
		"-image is required":               {"manifest", policy},
		"give -ca-file":                    {"registration", policy},
		"CA certificate":                   {"registration", policy, "-ca-file=policy.yaml"},
		"must be https":                    {"registration", policy, certificate, "-url=http://example.com"},
		`"a*" is not a valid namespace`:    {"registration", policy, certificate, "-exempt-namespaces=a,a*"},
		"-webhook-address must be":         {"serve", policy, "-webhook-address=9443"},
		"-lookup-timeout must be":          {"serve", policy, "-lookup-timeout=0"},
		"-audit-interval must be":          {"serve", policy, "-audit-interval=0"},
		"finding the cluster":              {"serve", policy},
	} {
		if code, stdout, stderr := runOperator(t, args...); code == 0 || stdout != "" || !strings.Contains(stderr, expected) {
			t.Errorf("%q: got exit code %d, output %q and error %q, expected %q", args, code, stdout, stderr, expected)
		}
	}
}

// listPermissions returns each permission of the printed ClusterRole as "VERB RESOURCE", sorted.
func listPermissions(t *testing.T, flags ...string) (permissions []string) {
	t.Helper()
	for _, r := range getPrintedObject[rbacv1.ClusterRole](t, "ClusterRole", append([]string{"rbac"}, flags...)...).Rules {
		for _, verb := range r.Verbs {
			for _, resource := range r.Resources {
				// Every installation reads its own webhook configurations.
				if !slices.Equal(r.ResourceNames, []string{"kubevet.kubevet-system.svc"}) {
					permissions = append(permissions, verb+" "+resource)
				}
			}
		}
	}
	slices.Sort(permissions)
	return slices.Compact(permissions)
}

func TestRBACGrantsOnlyWhatThePolicyNeeds(t *testing.T) {
	for _, tc := range []struct{ rule, audit, expected string }{
		{"replicas: {ranges: [{max_replicas: 4}]}", "false", ""},
		{"storage: {mustExist: true}", "false", "get storageclasses, list storageclasses, watch storageclasses"},
		{"antiAffinity: {}, match: {kinds: [Deployment.apps]}", "false", "get deployments, get horizontalpodautoscalers, get namespaces, " +
			"list horizontalpodautoscalers, watch horizontalpodautoscalers"},
		{"crdShadow: {}", "true", "create events, get events, list apiservices, list customresourcedefinitions, list events, " +
			"update events, watch customresourcedefinitions"},
	} {
		got := listPermissions(t, "-audit="+tc.audit, "-policy", writeTempFile(t, "rules: [{"+tc.rule+"}]"))
		if strings.Join(got, ", ") != tc.expected {
			t.Errorf("%s: got %q, expected %q", tc.rule, got, tc.expected)
		}
	}
}

func TestDeclaredKindsAddThePermissionToWatchCRDs(t *testing.T) {
	got := listPermissions(t, "-audit=false", "-policy", writeTempFile(t, "{presets: {keda: {}}, rules: [{replicas: {ranges: [{max_replicas: 4}]}}]}"))
	if expected := []string{"list customresourcedefinitions", "watch customresourcedefinitions"}; !slices.Equal(got, expected) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestAlternatePolicyKeepsItsPermissions(t *testing.T) {
	previous, next := writeTempFile(t, "rules: [{antiAffinity: {}}]"), writeTempFile(t, "rules: [{crdShadow: {}}]")
	expected := append(listPermissions(t, "-policy", previous), listPermissions(t, "-policy", next)...)
	slices.Sort(expected)
	if got := listPermissions(t, "-policy", next, "-alternate-policy", previous); !slices.Equal(got, slices.Compact(expected)) {
		t.Errorf("got %q, expected %q", got, expected)
	}
}

func TestRegistrationExemptsItsOwnNamespaceAndPublishesNoKey(t *testing.T) {
	certificates, key, err := cert.GenerateSelfSignedCertKey("kubevet.own.svc", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	args := []string{"registration", "-policy=policy.yaml", "-namespace=own", "-exempt-namespaces=a,b", "-ca-file", writeTempFile(t, string(key)+string(certificates))}
	hook := getPrintedObject[registrationv1.ValidatingWebhookConfiguration](t, "ValidatingWebhookConfiguration", args...).Webhooks[0]
	if got := hook.NamespaceSelector.MatchExpressions[0].Values; !slices.Equal(got, []string{"own", "a", "b"}) {
		t.Errorf("got exempt namespaces %q", got)
	}
	if got := string(hook.ClientConfig.CABundle); got != string(certificates) {
		t.Errorf("got the bundle %s, expected only the certificates", got)
	}
	_, stdout, _ := runOperator(t, args...)
	if count := strings.Count(stdout, base64.StdEncoding.EncodeToString(certificates)); count != strings.Count(stdout, "clientConfig:") {
		t.Errorf("only %d webhooks have the bundle", count)
	}
}

func TestAlternateAddsOnlyTheWebhooksThatDiffer(t *testing.T) {
	certificates, _, err := cert.GenerateSelfSignedCertKey("kubevet.kubevet-system.svc", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	writePolicy := func(maxReplicas, kind string) string {
		return writeTempFile(t, "rules: [{replicas: {ranges: [{max_replicas: "+maxReplicas+"}]}, match: {kinds: ["+kind+"]}}]")
	}
	for kind, expected := range map[string]string{"Deployment.apps": "kubevet warn", "StatefulSet.apps": "kubevet warn alternate alternate"} {
		configuration := getPrintedObject[registrationv1.ValidatingWebhookConfiguration](t, "ValidatingWebhookConfiguration", "registration",
			"-policy", writePolicy("4", "Deployment.apps"), "-alternate-policy", writePolicy("8", kind),
			"-cert-manager-certificate=kubevet", "-ca-file", writeTempFile(t, string(certificates)))
		var prefixes []string
		for _, webhook := range configuration.Webhooks {
			prefix, _, _ := strings.Cut(webhook.Name, ".")
			// Otherwise a new webhook would fail writes until cert-manager injects the CA.
			if prefixes = append(prefixes, prefix); string(webhook.ClientConfig.CABundle) != string(certificates) {
				t.Errorf("%s lacks the CA", webhook.Name)
			}
		}
		if got := strings.Join(prefixes, " "); got != expected || len(configuration.Annotations) != 1 {
			t.Errorf("%s: got the webhooks %q and the annotations %q, expected %q", kind, got, configuration.Annotations, expected)
		}
	}
}

func TestPodsReloadThePolicyWithoutARestart(t *testing.T) {
	printTemplate := func(flags ...string) corev1.PodTemplateSpec {
		return getPrintedObject[appsv1.Deployment](t, "Deployment", append([]string{"manifest", "-image=a"}, flags...)...).Spec.Template
	}
	template := printTemplate("-policy=policy.yaml")
	if !reflect.DeepEqual(template, printTemplate("-policy", writeTempFile(t, "rules: [{crdShadow: {}}]"), "-alternate-policy=policy.yaml")) {
		t.Error("the pod template depends on the policy")
	}
	for _, mount := range template.Spec.Containers[0].VolumeMounts {
		if mount.SubPath != "" {
			t.Errorf("the kubelet does not update the volume %s, which has a subPath", mount.Name)
		}
	}
}
