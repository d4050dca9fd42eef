package e2e

import (
	"testing"

	"github.com/kubevet/kubevet/scale"
)

// The Deployments are audited only for their replicas, but a Rollout's rule reads their pod templates.
func TestAuditCachesThePodTemplateOfAReferencedWorkload(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatCRD("argoproj.io", "Rollout", "rollouts", "v1alpha1"))
	s.expectAllowed(newApply(formatDeployment("spread", 1, formatSpread("spread"))), newApply(formatDeployment("unspread", 1)))
	for _, name := range []string{"spread", "unspread"} {
		s.expectAllowed(newApply(formatManifest("argoproj.io/v1alpha1", "Rollout", name,
			"replicas: 3, selector: {matchLabels: {app: "+name+"}}, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: "+name+"}")))
	}
	r := s.enforcePolicy("presets: {argo-rollouts: {}}\nrules:" + replicaRangeRule + "\n- {name: spread, antiAffinity: {}, match: {kinds: [Rollout.argoproj.io]}}")
	s.waitForEvent(s.namespace, "unspread", "PolicyViolation", "[spreadMissing]")
	s.waitForViolations(r, s.namespace, "Rollout.argoproj.io spread spreadMissing deny 1")
}

// The control planes are audited only for their replicas, but a Cluster's rule reads their etcd settings.
func TestAuditCachesTheSettingsOfAReferencedControlPlane(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatControlPlaneCRD("v1beta2"))
	s.installCRD(formatCRD("cluster.x-k8s.io", "Cluster", "clusters", "v1beta2"))
	for name, hasExternalEtcd := range map[string]bool{"external": true, "stacked": false} {
		s.expectAllowed(s.applyTyped(controlPlanes["v1beta2"](name, scale.ControlPlane{Replicas: 3, ExternalEtcd: hasExternalEtcd})),
			newApply(formatManifest("cluster.x-k8s.io/v1beta2", "Cluster", name, `topology: {controlPlane: {replicas: 2}},
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: `+name+`}`)))
	}
	r := s.enforcePolicy(`
customKinds: [{group: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, resource: kubeadmcontrolplanes, replicasPath: spec.replicas}]
rules:` + replicaRangeRule + `
- {name: quorum, controlPlane: {}, match: {kinds: [Cluster.cluster.x-k8s.io]}}`)
	s.waitForEvent(s.namespace, "stacked", "PolicyViolation", "[replicasEvenWithStackedEtcd]")
	s.waitForViolations(r, s.namespace, "Cluster.cluster.x-k8s.io quorum replicasEvenWithStackedEtcd deny 1")
}
