package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// operator is one installation. It holds only the permissions that it printed, and is registered as it printed.
type operator struct {
	namespace, policyFile, kubeconfig string
	// flags go to every command.
	flags    []string
	replicas []*replica
}

func (o *operator) getWebhookName() string { return "kubevet." + o.namespace + ".svc" }

// enforcePolicy replaces the running operator, and returns once the API server calls the new one.
func (s *scenario) enforcePolicy(policy string) *replica {
	s.Helper()
	s.prepareOperator(policy)
	s.applyRBAC(s.runPrintCommand("rbac"))
	r := s.startReplica()
	s.registerWebhooks(r)
	return r
}

func (s *scenario) prepareOperator(policy string, flags ...string) {
	s.Helper()
	s.uninstallOperator()
	o := &operator{namespace: s.newNamespace(), policyFile: filepath.Join(s.dir, "policy.yaml"), kubeconfig: filepath.Join(s.dir, "kubeconfig")}
	o.flags = append([]string{"-policy=" + o.policyFile, "-namespace=" + o.namespace}, flags...)
	s.operator = o
	s.mountPolicy(s.writeFile(policy))
}

func (s *scenario) writeFile(content string) (path string) {
	s.Helper()
	path = filepath.Join(s.dir, newUniqueName("file"))
	s.requireNoError(os.WriteFile(path, []byte(content), 0o600))
	return path
}

// mountPolicy replaces the operator's policy file as the kubelet updates a ConfigMap volume: by renaming a symbolic link.
func (s *scenario) mountPolicy(path string) {
	s.Helper()
	s.replaceLink(s.operator.policyFile, path)
}

func (s *scenario) replaceLink(path, target string) {
	s.Helper()
	link := filepath.Join(s.dir, newUniqueName("link"))
	s.requireNoError(errors.Join(os.Symlink(target, link), os.Rename(link, path)))
}

func (s *scenario) runPrintCommand(command string, flags ...string) string {
	s.Helper()
	output, err := exec.Command(filepath.Join(workDir, "operator"), slices.Concat([]string{command}, s.operator.flags, flags)...).CombinedOutput()
	if err != nil {
		s.Fatalf("operator %s: %v\n%s", command, err, output)
	}
	return string(output)
}

// applyRBAC applies printed objects, and writes a kubeconfig for the ServiceAccount among them.
func (s *scenario) applyRBAC(printed string) {
	s.Helper()
	o := s.operator
	s.expectAllowed(newApply(printed, "--namespace="+o.namespace, "--warnings-as-errors"))
	var token authenticationv1.TokenRequest
	account := &corev1.ServiceAccount{Namespace: o.namespace, Name: "kubevet"}
	s.requireNoError(admin.SubResource("token").Create(s.Context(), account, &token))
	s.requireNoError(clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:  map[string]*clientcmdapi.Cluster{"test": {Server: cluster.Config.Host, CertificateAuthorityData: cluster.Config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"test": {Token: token.Status.Token}},
		Contexts:  map[string]*clientcmdapi.Context{"test": {Cluster: "test", AuthInfo: "test"}}, CurrentContext: "test",
	}, o.kubeconfig))

	// The authorizer learns of roles and bindings a moment later.
	for document := range strings.SplitSeq(printed, "\n---\n") {
		var role rbacv1.Role
		if s.requireNoError(yaml.Unmarshal([]byte(document), &role)); len(role.Rules) == 0 {
			continue
		}
		for _, rule := range role.Rules {
			s.waitForPermission("system:serviceaccount:"+o.namespace+":kubevet", authorizationv1.ResourceAttributes{
				Namespace: o.namespace, Name: append(rule.ResourceNames, "any")[0],
				Verb: rule.Verbs[0], Group: rule.APIGroups[0], Resource: rule.Resources[0],
			})
		}
	}
}

func (s *scenario) waitForPermission(user string, permission authorizationv1.ResourceAttributes) {
	s.Helper()
	s.waitUntil(func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, ResourceAttributes: &permission}}
		if err := admin.Create(s.Context(), review); err != nil || !review.Status.Allowed {
			return errors.Join(err, fmt.Errorf("%s is not granted %v", user, &permission))
		}
		return nil
	})
}

func (s *scenario) registerWebhooks(r *replica, flags ...string) {
	s.Helper()
	s.registerAddress(r.webhook, flags...)
}

func (s *scenario) registerAddress(address string, flags ...string) {
	s.Helper()
	flags = append(flags, "-url=https://"+address, "-ca-file="+filepath.Join(workDir, "tls.crt"))
	s.expectAllowed(newApply(s.runPrintCommand("registration", flags...), "--warnings-as-errors"))
	s.waitForRegistration()
}

func (s *scenario) unregisterWebhooks() {
	s.Helper()
	name := metav1.ObjectMeta{Name: s.operator.getWebhookName()}
	// The test's own context has ended by the time of its clean-up.
	ctx := context.WithoutCancel(s.Context())
	s.requireNoError(client.IgnoreNotFound(admin.Delete(ctx, &registrationv1.MutatingWebhookConfiguration{ObjectMeta: name})))
	s.requireNoError(client.IgnoreNotFound(admin.Delete(ctx, &registrationv1.ValidatingWebhookConfiguration{ObjectMeta: name})))
	s.waitForRegistration()
}

func (s *scenario) uninstallOperator() {
	s.Helper()
	if s.operator == nil {
		return
	}
	defer func() {
		for len(s.operator.replicas) > 0 {
			s.stopReplica(s.operator.replicas[0])
		}
		s.operator = nil
	}()
	s.unregisterWebhooks()
}

// waitForRegistration returns once the API server has seen every change to the webhook configurations. It sees them in
// order, so this adds a marker of each kind and waits for its effect: a condition that fails, and so calls nothing.
func (s *scenario) waitForRegistration() {
	s.Helper()
	ctx := context.WithoutCancel(s.Context())
	for _, kind := range []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"} {
		name := newUniqueName("marker")
		marker := s.parseManifest(`{apiVersion: admissionregistration.k8s.io/v1, kind: ` + kind + `, metadata: {name: ` + name + `}, webhooks: [{
  name: marker.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: "` + cluster.Config.Host + `"},
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}],
  objectSelector: {matchLabels: {marker: ` + name + `}}, matchConditions: [{name: fails, expression: "object.absent == 1"}]}]}`)
		s.requireNoError(admin.Create(ctx, marker))
		s.waitUntil(func() error {
			probe := &corev1.ConfigMap{Namespace: s.namespace, Name: name, Labels: map[string]string{"marker": name}}
			if err := admin.Create(ctx, probe, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "object.absent") {
				return errors.Join(err, fmt.Errorf("the %s has no effect", kind))
			}
			return nil
		})
		s.requireNoError(admin.Delete(ctx, marker))
	}
}
