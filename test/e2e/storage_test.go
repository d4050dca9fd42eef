package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const (
	denyFastRule = `
- {name: classes, storage: {deniedStorageClasses: [fast]}}`
	fallbackRule = `
- {name: classes, storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}}`

	denied, rewritten = "[storageClassDenied]", "[storageClassRewritten]"
	templateClass     = ".spec.volumeClaimTemplates[0].spec.storageClassName"
)

func formatStorageClass(name string) string {
	return "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nprovisioner: example.com/none\nmetadata: {name: " + name + "}"
}

// installDefaultClass creates the cluster's default StorageClass until the test ends, and waits until claims get it.
func (s *scenario) installDefaultClass(name string) {
	s.Helper()
	s.applyClusterScoped(formatStorageClass(name + `, annotations: {storageclass.kubernetes.io/is-default-class: "true"}`))
	s.waitUntil(func() error {
		if output := s.runRequest(newApply(formatClaim("probe", "null"), "--dry-run=server", "--output=yaml"), true); !strings.Contains(output, "storageClassName: "+name) {
			return fmt.Errorf("the claim did not get the class %s:\n%s", name, output)
		}
		return nil
	})
}

func TestDeniedClassIsRejectedInEveryResourceAndSubresource(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + denyFastRule)
	s.expectAllowed(
		newApply(formatStatefulSet("valid", 1, "slow")), newApply(formatPod("valid", formatEphemeral("slow"))), newApply(formatClaim("valid", "slow")),
		annotateThroughStatus("valid", "note", "fast"),
	)
	s.expectDeniedOnlyWithRule(
		newApply(formatStatefulSet("db", 1, "fast")).withStderr(denied, templateClass[1:]),
		newApply(formatClaim("direct", "fast")).withStderr(denied),
		newApply(formatPod("scratch", formatEphemeral("fast"))).withStderr(denied, "spec.volumes[1].ephemeral"),
		newApply(formatDeployment("scratch", 1, formatEphemeral("fast"))).withStderr(denied),
		newApply(formatCronJob("nightly", formatEphemeral("fast"))).withStderr(denied),
		newApply(formatClaim("annotated, annotations: {"+classAnnotation+": fast}", "null")).withStderr(denied, classAnnotation),
		annotateThroughStatus("valid", classAnnotation, "fast").withStderr(denied),
	)
	// Without the rule, the write to /status did change the class.
	s.expectField("pvc/valid", `.metadata.annotations.volume\.beta\.kubernetes\.io/storage-class`, "fast")
}

func TestClassMustExist(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + "\n- {name: classes, storage: {mustExist: true}}")
	class := newUniqueName("encrypted")
	s.expectAllowed(newApply(formatStorageClass(class) + "\n---\n" + formatClaim("right", class)))
	s.expectDeniedOnlyWithRule(newApply(formatClaim("mistyped", class+"x")).withStderr("[storageClassNotFound]"))
}

func TestFallbackIsStoredAndTheManifestAppliesAgain(t *testing.T) {
	s := newScenario(t)
	s.enforcePolicy("rules:" + passingRule + fallbackRule)
	for name, flags := range map[string][]string{"client-side": nil, "server-side": {"--server-side"}} {
		first := newApply(formatStatefulSet(name, 1, "fast"), flags...).withStderr(rewritten)
		s.expectAllowed(first)
		s.expectField("statefulset/"+name, templateClass, "cheap")
		s.waitForClaim("data-"+name+"-0", "cheap")

		s.expectAllowed(first, newApply(formatStatefulSet(name, 2, "fast"), flags...))
		s.expectField("statefulset/"+name, templateClass+"}{.spec.replicas", "cheap2")
	}
	// Going over to server-side apply takes force for any claim templates, even with no webhook.
	s.expectAllowed(newApply(formatStatefulSet("server-side", 2, "fast")), newApply(formatStatefulSet("client-side", 2, "fast"), "--server-side", "--force-conflicts"))
	s.expectField("statefulset/client-side", templateClass, "cheap")

	s.expectAllowed(newApply(formatPod("scratch", formatEphemeral("fast"))).withStderr(rewritten))
	s.waitForClaim("scratch-scratch", "cheap")
	s.expectAllowed(newApply(formatPod("scratch", formatEphemeral("fast"))).withStderr(rewritten))
	s.expectAllowed(newApply(formatClaim("direct", "fast")).withStderr(rewritten), newApply(formatClaim("direct", "fast")))
	s.waitForClaim("direct", "cheap")

	// Neither can be rewritten: the first would stay Pending, and the second is a write to /status.
	s.expectDeniedOnlyWithRule(
		newApply(formatClaim("bound", "fast, volumeName: disk")).withStderr(denied),
		annotateThroughStatus("direct", classAnnotation, "fast").withStderr(denied),
	)
	s.expectAllowed(newApply(formatStatefulSet("unchanged", 0, "fast")))
	s.expectField("statefulset/unchanged", templateClass, "fast")
}

func (s *scenario) waitForClaim(name, class string) {
	s.Helper()
	var pvc corev1.PersistentVolumeClaim
	s.waitUntil(func() error { return admin.Get(s.Context(), s.newKey(name), &pvc) })
	if got := pvc.Spec.StorageClassName; got == nil || *got != class {
		s.Errorf("claim %s has the spec %v, expected the class %s", name, &pvc.Spec, class)
	}
}

// The API server drops what it does not know of a StatefulSet before any webhook sees it, so this takes a custom kind.
func TestUnknownFieldsSurviveThePatch(t *testing.T) {
	s := newScenario(t)
	s.installCRD(formatCRD("clones.example.com", "CloneSet", "clonesets", "v1"))
	s.enforcePolicy("rules:" + fallbackRule + `
customKinds: [{group: clones.example.com, kind: CloneSet, resource: clonesets, claimTemplatesPath: spec.volumeClaimTemplates}]`)
	s.expectAllowed(newApply(formatManifest("clones.example.com/v1", "CloneSet", "db",
		"future: a, volumeClaimTemplates: [{future: b, metadata: {name: data}, spec: {future: c, "+formatClaimSpec("fast")+"}}]")).withStderr(rewritten))
	s.expectField("cloneset/db", templateClass, "cheap")
	s.expectField("cloneset/db", ".spec.future}{.spec.volumeClaimTemplates[0].future}{.spec.volumeClaimTemplates[0].spec.future", "abc")
}
