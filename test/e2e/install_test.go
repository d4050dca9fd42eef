package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestPrintedManifestInstallsTheOperator(t *testing.T) {
	policy, err := os.ReadFile(filepath.Join(operatorSource, "policy.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s := newScenario(t)
	s.prepareOperator(string(policy))
	own := s.operator.getKey()
	s.expectAllowed(newRequest("label namespace", own.Namespace, "pod-security.kubernetes.io/enforce=restricted"))
	s.applyManifest()

	var (
		d       appsv1.Deployment
		service corev1.Service
	)
	s.requireNoError(errors.Join(admin.Get(t.Context(), own, &d), admin.Get(t.Context(), own, &service)))
	s.waitForPods(own.Namespace, service.Spec.Selector, 2)
	if result, err := newValidator(t, string(policy)).Check(t.Context(), &d); err != nil || !result.Compliant() {
		t.Errorf("the operator violates its own policy: %v, %v", result.Findings, err)
	}

	container, r := d.Spec.Template.Spec.Containers[0], s.startPod(false).replica
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		_, err := getHTTP(r.health + probe.HTTPGet.Path)
		s.requireNoError(err)
	}

	// No network leads to a Service here, so that form of the registration is only validated.
	printed := s.runPrintCommand("registration", "-cert-manager-certificate=kubevet")
	s.expectAllowed(newApply(printed, "--dry-run=server", "--warnings-as-errors"))
	for document := range strings.SplitSeq(printed, "\n---\n") {
		var config registrationv1.ValidatingWebhookConfiguration
		s.requireNoError(yaml.Unmarshal([]byte(document), &config))
		if to := config.Webhooks[0].ClientConfig.Service; to.Name != service.Name || to.Namespace != service.Namespace {
			t.Errorf("the %s calls %v, not the printed Service", config.Kind, to)
		}
	}
	if port := service.Spec.Ports[0]; port.Port != 443 || !slices.Contains(container.Ports,
		corev1.ContainerPort{Name: port.TargetPort.StrVal, ContainerPort: 9443, Protocol: corev1.ProtocolTCP}) {
		t.Errorf("the Service's port %v does not lead to the webhook among %v", port, container.Ports)
	}

	s.registerWebhooks(r)
	const servesMetrics = "Serving metrics server"
	if strings.Contains(s.readLog(r), servesMetrics) {
		t.Error("metrics are served without -metrics")
	}
	s.expectDeniedOnlyWithRule(newApply(formatDeployment("web", 2)).withStderr("[spreadMissing]"))
	if !strings.Contains(s.readLog(s.operator.replicas[0]), servesMetrics) {
		t.Errorf("the log of a replica with metrics lacks %q", servesMetrics)
	}
}

func TestAdmissionAloneNeedsNoPermissionToListWorkloads(t *testing.T) {
	s := newScenario(t)
	s.prepareOperator("rules:"+passingRule+antiAffinityRule, "-audit=false")
	s.applyRBAC(s.runPrintCommand("rbac"))
	s.registerWebhooks(s.startReplica())
	s.runRequest(newRequest("get deployments --kubeconfig="+s.operator.kubeconfig).withStderr("Forbidden"), false)
	s.expectAllowed(newApply(formatDeployment("single", 1)))
	s.expectDeniedOnlyWithRule(newRequest("scale deployment/single --replicas=2").withStderr("[spreadMissing]"))
}
