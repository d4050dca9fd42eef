package e2e

import (
	"context"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	containers      = "containers: [{name: app, image: app}]"
	classAnnotation = "volume.beta.kubernetes.io/storage-class"
)

// formatManifest starts in block style, since kubectl takes a leading brace for JSON.
func formatManifest(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", apiVersion, kind, name, spec)
}

// formatTemplate has pods labelled app: NAME, with more fields in their spec.
func formatTemplate(name string, podSpec ...string) string {
	return fmt.Sprintf("template: {metadata: {labels: {app: %s}}, spec: {%s}}", name, strings.Join(append(podSpec, containers), ", "))
}

func formatReplicatedSpec(name string, replicas int, podSpec ...string) string {
	return fmt.Sprintf("replicas: %d, selector: {matchLabels: {app: %s}}, %s", replicas, name, formatTemplate(name, podSpec...))
}

func formatWorkload(kind, name string, replicas int, podSpec ...string) string {
	return formatManifest("apps/v1", kind, name, formatReplicatedSpec(name, replicas, podSpec...))
}

func formatDeployment(name string, replicas int, podSpec ...string) string {
	return formatWorkload("Deployment", name, replicas, podSpec...)
}

func formatStatefulSet(name string, replicas int, class string) string {
	return formatManifest("apps/v1", "StatefulSet", name,
		formatReplicatedSpec(name, replicas)+", podManagementPolicy: Parallel, volumeClaimTemplates: [{metadata: {name: data}, spec: {"+formatClaimSpec(class)+"}}]")
}

func formatPod(name string, podSpec ...string) string {
	return formatManifest("v1", "Pod", name, strings.Join(append(podSpec, containers), ", "))
}

func formatAutoscaler(name, target string, maxReplicas int) string {
	return formatManifest("autoscaling/v2", "HorizontalPodAutoscaler", name,
		fmt.Sprintf("scaleTargetRef: {%s}, minReplicas: 1, maxReplicas: %d", target, maxReplicas))
}

// formatFixedAutoscaler scales its target to replicas, which the HPA controller does without metrics.
func formatFixedAutoscaler(kind, name string, replicas int) string {
	return formatManifest("autoscaling/v2", "HorizontalPodAutoscaler", name,
		fmt.Sprintf("scaleTargetRef: {apiVersion: apps/v1, kind: %s, name: %s}, minReplicas: %d, maxReplicas: %[3]d", kind, name, replicas))
}

func formatJobSpec(name string, podSpec ...string) string {
	return formatTemplate(name, append(podSpec, "restartPolicy: Never")...)
}

// formatCronJob creates no Job before [newCronJobTrigger].
func formatCronJob(name string, podSpec ...string) string {
	return formatManifest("batch/v1", "CronJob", name, `schedule: "@yearly", jobTemplate: {spec: {`+formatJobSpec(name, podSpec...)+"}}")
}

// newCronJobTrigger makes the CronJob controller find a missed schedule.
func newCronJobTrigger(name string) request {
	return newRequest("patch cronjob --subresource=status --type=merge "+name,
		fmt.Sprintf(`--patch={"status": {"lastScheduleTime": %q}}`, time.Now().AddDate(-2, 0, 0).Format(time.RFC3339)))
}

func formatClaimSpec(class string) string {
	return "accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: " + class
}

func formatClaim(name, class string) string {
	return formatManifest("v1", "PersistentVolumeClaim", name, formatClaimSpec(class))
}

func formatEphemeral(class string) string {
	return "volumes: [{name: plain, emptyDir: {}}, {name: scratch, ephemeral: {volumeClaimTemplate: {spec: {" + formatClaimSpec(class) + "}}}}]"
}

func annotateThroughStatus(claimName, key, value string) request {
	return newRequest("patch pvc --subresource=status --type=merge "+claimName, fmt.Sprintf(`--patch={"metadata": {"annotations": {%q: %q}}}`, key, value))
}

func formatAntiAffinity(term string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{" + term + "}]}}"
}

func formatSpread(name string) string {
	return formatAntiAffinity("topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: " + name + "}}")
}

// formatCRD keeps every field, has a /scale, and stores its first version.
func formatCRD(group, kind, plural string, versions ...string) string {
	var served []string
	for i, version := range versions {
		served = append(served, fmt.Sprintf(`{name: %s, served: true, storage: %v,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}},
  subresources: {scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}}}`, version, i == 0))
	}
	return formatManifest("apiextensions.k8s.io/v1", "CustomResourceDefinition",
		plural+"."+group+", annotations: {api-approved.kubernetes.io: unapproved}",
		fmt.Sprintf("group: %s, scope: Namespaced, names: {kind: %s, plural: %s}, versions: [%s]", group, kind, plural, strings.Join(served, ", ")))
}

func (s *scenario) parseManifest(document string) *unstructured.Unstructured {
	s.Helper()
	obj := new(unstructured.Unstructured)
	s.requireNoError(yaml.Unmarshal([]byte(document), obj))
	return obj
}

// installCRD returns once kubectl finds the kind. The CRD is deleted when the test ends.
func (s *scenario) installCRD(document string) {
	s.Helper()
	s.applyClusterScoped(document)
	s.waitUntil(func() error {
		_, _, err := cluster.Kubectl("", "get", s.parseManifest(document).GetName())
		return err
	})
}

// applyClusterScoped applies an object that is deleted when the test ends.
func (s *scenario) applyClusterScoped(document string) {
	s.Helper()
	s.Cleanup(func() { s.deleteAndWait(document) })
	s.expectAllowed(newApply(document))
}

// deleteAndWait deletes a cluster-scoped object, if it is there, and waits until it is gone.
func (s *scenario) deleteAndWait(document string) {
	s.Helper()
	ctx, obj := context.WithoutCancel(s.Context()), s.parseManifest(document)
	s.requireNoError(client.IgnoreNotFound(admin.Delete(ctx, obj)))
	s.waitUntil(func() error {
		if err := admin.Get(ctx, client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there: %w", obj.GetName(), err)
		}
		return nil
	})
}
