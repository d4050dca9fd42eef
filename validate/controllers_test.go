package validate_test

import (
	"context"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

const (
	controllerPrefix     = "system:serviceaccount:kube-system:"
	autoscalerController = controllerPrefix + "horizontal-pod-autoscaler"
	defaultClassFast     = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}"
)

// failingLister gets objects from a Cluster, and fails every List.
type failingLister struct{ validate.Cluster }

func (failingLister) List(context.Context, schema.GroupVersionKind, string) ([]runtime.Object, error) {
	return nil, errUnreachable
}

func withFailingLister(objects ...runtime.Object) validate.Option {
	return validate.WithCluster(failingLister{must(validate.Snapshot(objects...))})
}

func withoutLister(objects ...runtime.Object) validate.Option {
	return validate.WithCluster(validate.ClusterFunc(must(validate.Snapshot(objects...)).Get))
}

func newFastPod() *unstructured.Unstructured {
	return parseObject(`{apiVersion: v1, kind: Pod, metadata: {name: web-1, namespace: shop},
		spec: {volumes: [{name: a, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: fast}}}}]}}`)
}

func newFastClaim(metadata string) *unstructured.Unstructured {
	return parseObject("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop, " + metadata + "}, spec: {storageClassName: fast}}")
}

const managedClass = `managedFields: [{fieldsV1: {"f:spec": {"f:storageClassName": {}}}}]`

func TestControllerIsExemptOnlyIfTheRuleValidatesItsTemplates(t *testing.T) {
	const warned, denied = "allowed [storageClassDenied]", "403 storageClassDenied"
	withKinds := func(kinds string) string { return formatPolicy("match: {kinds: [" + kinds + "]}, " + denyFast) }
	createPod := func(controller string) *admissionv1.AdmissionRequest {
		return withUsername(controllerPrefix+controller, newRequest(newFastPod(), nil))
	}
	createClaim := func(metadata string) *admissionv1.AdmissionRequest {
		return withUsername(controllerPrefix+"statefulset-controller", newRequest(newFastClaim(metadata), nil))
	}
	all := formatPolicy(denyFast)
	runAdmissionCases(t, map[string]admissionCase{
		"every source kind":       {withKinds("Pod, ReplicaSet.apps, Deployment.apps"), nil, createPod("replicaset-controller"), warned},
		"no transitive source":    {withKinds("Pod, ReplicaSet.apps"), nil, createPod("replicaset-controller"), denied},
		"no declared source":      {withKinds("Pod, ReplicaSet.apps, Deployment.apps") + databaseKind, nil, createPod("replicaset-controller"), denied},
		"Job without CronJob":     {withKinds("Pod, Job.batch"), nil, createPod("job-controller"), denied},
		"unrelated controller":    {all, nil, createPod("namespace-controller"), denied},
		"controller manager":      {all, nil, withUsername("system:kube-controller-manager", newRequest(newFastPod(), nil)), warned},
		"manager needs the union": {withKinds("Pod, DaemonSet.apps"), nil, withUsername("system:kube-controller-manager", newRequest(newFastPod(), nil)), denied},
		"each rule on its own":    {formatPolicy(denyFast, "match: {kinds: [Pod]}, "+denyFast), nil, createPod("job-controller"), denied + " [storageClassDenied]"},
		"failed class lookup":     {formatPolicy("storage: {mustExist: true}"), withFailingCluster, createPod("job-controller"), "allowed [notChecked]"},

		"managed class":             {all, nil, createClaim(managedClass), warned},
		"annotated class":           {all, nil, createClaim("annotations: {volume.beta.kubernetes.io/storage-class: fast}"), warned},
		"defaulted, with a lister":  {all, withManifests(), createClaim(""), warned},
		"defaulted, without lister": {all, withoutLister(), createClaim(""), denied},
		"defaulted, List fails":     {all, withFailingLister(), createClaim(""), denied},
		"forged by a user":          {all, withManifests(), newRequest(newFastClaim(managedClass), nil), denied},
		"typed managed class": {all, nil, editRequest(createClaim(""), func(r *admissionv1.AdmissionRequest) {
			r.Object = runtime.RawExtension{Object: toTyped(newFastClaim(managedClass))}
		}), warned},
	})
}

func TestUnsetClassIsValidatedAsTheDefaultClass(t *testing.T) {
	withClaim := func(spec string) *unstructured.Unstructured {
		return withValue(newStatefulSet(), "[{metadata: {name: a}, spec: {"+spec+"}}]", "spec", "volumeClaimTemplates")
	}
	unset, fast := withClaim(""), withManifests(defaultClassFast)
	newerCheap := `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: cheap, creationTimestamp: "2025-01-01T00:00:00Z",
		annotations: {storageclass.beta.kubernetes.io/is-default-class: "true"}}}`
	create := newRequest(unset, nil)
	runAdmissionCases(t, map[string]admissionCase{
		"denied default":           {formatPolicy(denyFast), fast, create, "403 storageClassDenied"},
		"existing violation":       {formatPolicy(denyFast), fast, newRequest(unset, unset), "allowed [storageClassDenied]"},
		"the newest default wins":  {formatPolicy(denyFast), withManifests(defaultClassFast, newerCheap), create, "allowed"},
		"no default":               {formatPolicy("storage: {allowedStorageClasses: [cheap]}"), withManifests(), create, "allowed"},
		"List fails":               {formatPolicy(denyFast), withFailingLister(), create, "allowed [notChecked]"},
		"claim will be rewritten":  {formatPolicy(fastToCheap), fast, create, "allowed"},
		"claim is tied to volume":  {formatPolicy(fastToCheap), fast, newRequest(withClaim("selector: {}"), nil), "403 storageClassDenied"},
		"rule never sees a claim":  {formatPolicy("match: {kinds: [StatefulSet.apps]}, " + fastToCheap), fast, create, "403 storageClassDenied"},
		"fallback would be denied": {formatPolicy(fastToCheap, "storage: {deniedStorageClasses: [cheap]}"), fast, create, "403 storageClassDenied"},
	})
	if err := must(mustNewValidator(formatPolicy(denyFast), fast).Check(t.Context(), unset)).Err(); err == nil || !strings.Contains(err.Error(), "default StorageClass") {
		t.Errorf("the message does not name the default class: %v", err)
	}
}

func TestAutoscalerControllerIsClampedToWhatEveryRuleAllows(t *testing.T) {
	const gaps = "replicas: {ranges: [{min_replicas: 2, max_replicas: 3}, {min_replicas: 6, max_replicas: 8}]}"
	const upToFive = "replicas: {ranges: [{min_replicas: 1, max_replicas: 5}]}"
	for name, tc := range map[string]struct {
		policy   string
		from, to int32
		expected string
	}{
		"up":                    {formatPolicy(gaps), 2, 20, "8"},
		"down":                  {formatPolicy(gaps), 7, 0, "2"},
		"up into a gap":         {formatPolicy(gaps), 2, 5, "3"},
		"down into a gap":       {formatPolicy(gaps), 8, 4, "6"},
		"intersection of rules": {formatPolicy(gaps, upToFive), 2, 20, "3"},
		"at the limit":          {formatPolicy(gaps), 8, 20, ""},
		"no allowed value":      {formatPolicy(gaps), 12, 10, ""},
		"allowed":               {formatPolicy(gaps), 2, 7, ""},
		"reason only warns":     {formatPolicy("warnOnly: [replicasOutOfRange], " + gaps), 2, 20, ""},
		"rule does not match":   {formatPolicy("match: {namespaces: [other]}, " + gaps), 2, 20, ""},
	} {
		req := withUsername(autoscalerController, newScaleRequest(newWorkload("Deployment", 1), tc.from, tc.to))
		response, _ := mutateAndPatch(t, mustNewValidator(tc.policy).Mutate, req)
		expectedPatch, expectedSummary := "", "allowed"
		if tc.expected != "" {
			expectedPatch, expectedSummary = `[{"op":"add","path":"/spec/replicas","value":`+tc.expected+`}]`, "allowed [replicasClamped]"
		}
		if string(response.Patch) != expectedPatch || summarizeResponse(response) != expectedSummary {
			t.Errorf("%s: got %q with the patch %s, expected %s", name, summarizeResponse(response), response.Patch, expectedPatch)
		}
	}
}

func TestSpreadAcrossTheThreshold(t *testing.T) {
	policy, single, hpa := formatPolicy("antiAffinity: {}"), newWorkload("Deployment", 1), newAutoscaler("Deployment", 1, 5)
	newSpreadDeployment := func(replicas int) *unstructured.Unstructured { return newWorkload("Deployment", replicas, ownTerm) }
	withPause := func(obj *unstructured.Unstructured) *unstructured.Unstructured {
		return withValue(obj, "true", "spec", "paused")
	}
	autoscale := withUsername(autoscalerController, newScaleRequest(single, 1, 3))
	runAdmissionCases(t, map[string]admissionCase{
		"autoscaler exists first":    {policy, withSnapshot(hpa), newRequest(single, nil), "403 spreadMissing"},
		"typed autoscaler":           {policy, withSnapshot(toTyped(hpa)), newRequest(single, nil), "403 spreadMissing"},
		"term removed under it":      {policy, withSnapshot(hpa), newRequest(single, newSpreadDeployment(1)), "403 spreadMissing"},
		"existing violation":         {policy, withSnapshot(hpa), newRequest(single, single), "allowed [spreadMissing]"},
		"autoscaler of another kind": {policy, withSnapshot(newAutoscaler("StatefulSet", 1, 5)), newRequest(single, nil), "allowed"},
		"List fails":                 {policy, withFailingLister(), newRequest(single, nil), "allowed [notChecked]"},

		"controller, with a lister":  {policy, withSnapshot(single), autoscale, "allowed [spreadMissing]"},
		"controller, without lister": {policy, withoutLister(single), autoscale, "403 spreadMissing"},
		"controller, List fails":     {policy, withFailingLister(single), autoscale, "403 spreadMissing"},

		"update to below it":         {policy, nil, newRequest(single, newWorkload("Deployment", 3)), "allowed [scaleUpWillBeDenied]"},
		"spread pods may return":     {policy, nil, newRequest(newSpreadDeployment(1), newSpreadDeployment(3)), "allowed"},
		"rule would only warn":       {formatPolicy("action: warn, antiAffinity: {}"), nil, newRequest(single, newWorkload("Deployment", 3)), "allowed"},
		"scale down needs no lookup": {policy, withFailingCluster, newScaleRequest(single, 3, 1), "allowed"},
		"existing violations":        {formatPolicy("existingViolations: deny, antiAffinity: {}"), withFailingCluster, newScaleRequest(single, 5, 3), "500"},

		"paused in the same write": {policy, nil, newRequest(withPause(newSpreadDeployment(5)), single), "403 rolloutPaused"},
		"resumed":                  {policy, nil, newRequest(newSpreadDeployment(5), withPause(single)), "allowed"},
		"created paused":           {policy, nil, newRequest(withPause(newSpreadDeployment(5)), nil), "allowed"},
		"paused above it":          {policy, withSnapshot(withPause(newSpreadDeployment(2))), newScaleRequest(single, 2, 5), "allowed"},
	})
}

func TestWarnRuleNeverBlocks(t *testing.T) {
	const warn = "action: warn, "
	withWarnRule := func(check string) string { return formatPolicy(warn+check, "crdShadow: {}") }
	web := newWorkload("Deployment", 1)
	runAdmissionCases(t, map[string]admissionCase{
		"parent lookup":     {withWarnRule("antiAffinity: {}"), withFailingCluster, newScaleRequest(web, 1, 3), "allowed [notChecked]"},
		"target lookup":     {withWarnRule("antiAffinity: {}"), withFailingCluster, newRequest(newAutoscaler("Deployment", 1, 3), nil), "allowed [notChecked]"},
		"Namespace lookup":  {withWarnRule("antiAffinity: {}"), withFailingCluster, newRequest(newWorkload("Deployment", 3, teamTerm), nil), "allowed [notChecked]"},
		"class lookup":      {withWarnRule("storage: {mustExist: true}"), withFailingCluster, newRequest(newStatefulSet("a"), nil), "allowed [notChecked]"},
		"unreadable object": {withWarnRule(oneToFour) + databaseKind, nil, newRequest(newDatabase("size: large"), nil), "allowed [notChecked]"},
	})
}

func TestControllerClaimWithoutAClassOnlyWarns(t *testing.T) {
	policy := formatPolicy("storage: {requireClass: true}")
	create := withUsername(controllerPrefix+"statefulset-controller", newRequest(withValue(newFastClaim(""), "{}", "spec"), nil))
	runAdmissionCases(t, map[string]admissionCase{
		"no Cluster": {policy, nil, create, "allowed [storageClassRequired]"},
		"List fails": {policy, withFailingLister(), create, "allowed [storageClassRequired]"},
	})
}

// failingGetter lists objects, and fails every Get.
type failingGetter struct{ validate.ClusterLister }

func (failingGetter) Get(context.Context, schema.GroupVersionKind, string, string) (runtime.Object, error) {
	return nil, errUnreachable
}

func TestPredictedRewriteOfTheDefaultClass(t *testing.T) {
	unset := withValue(newStatefulSet(), "[{metadata: {name: a}}]", "spec", "volumeClaimTemplates")
	ephemeral := withValue(newFastPod(), "[{name: a, ephemeral: {volumeClaimTemplate: {spec: {}}}}]", "spec", "volumes")
	excludeController := func(controller string) string {
		return formatPolicy("match: {excludedUsers: ['" + controllerPrefix + controller + "']}, " + fastToCheap)
	}
	lister, _ := must(validate.Snapshot(parseObject(defaultClassFast))).(validate.ClusterLister)
	fast, failing := withManifests(defaultClassFast), validate.WithCluster(failingGetter{lister})
	const forClaims = "match: {kinds: [PersistentVolumeClaim]}, storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap, mustExist: true}"
	warnPolicy := formatPolicy(forClaims, "action: warn, "+denyFast)
	runAdmissionCases(t, map[string]admissionCase{
		"its controller is excluded":     {excludeController("ephemeral-volume-controller"), fast, newRequest(ephemeral, nil), "403 storageClassDenied"},
		"another controller is excluded": {excludeController("statefulset-controller"), fast, newRequest(ephemeral, nil), "allowed"},

		"fallback lookup fails":            {formatPolicy(forClaims, denyFast), failing, newRequest(unset, nil), "500"},
		"fallback lookup fails, unchanged": {formatPolicy(forClaims, denyFast), failing, newRequest(unset, unset), "allowed [notChecked]"},
		"fallback lookup fails, warn rule": {warnPolicy, failing, newRequest(unset, nil), "allowed [notChecked]"},
	})
	if response := mustNewValidator(warnPolicy, failing).Mutate(t.Context(), newRequest(unset, nil)); !response.Allowed {
		t.Errorf("Mutate rejects a request that only a warn rule matches: %v", response)
	}
}

func TestAutoscalerCannotBypassAntiAffinity(t *testing.T) {
	policy, hpa := formatPolicy("antiAffinity: {}"), newAutoscaler("Deployment", 2, 5)
	withPaused := func(replicas int) validate.Option {
		return withSnapshot(withValue(newWorkload("Deployment", replicas, ownTerm), "true", "spec", "paused"))
	}
	const pools = `
customKinds: [{group: example.com, kind: Database, resource: databases, replicasPath: spec.size, podTemplatePath: spec.pods,
  components: [{path: spec.proxy, replicasPath: size, podTemplatePath: pods}]}]`
	withTerms := func(terms string) *unstructured.Unstructured {
		return newDatabase(`size: 1, proxy: {size: 2}, pods: {metadata: {labels: {app: web}},
			spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [` + terms + `]}}}}`)
	}
	databaseAutoscaler := withSnapshot(withValue(hpa, "{apiVersion: example.com/v1, kind: Database, name: orders}", "spec", "scaleTargetRef"))
	const zoneTerm = "{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}"
	skewed := withValue(newWorkload("Deployment", 1, zoneTerm), `[{topologyKey: kubernetes.io/hostname, maxSkew: 3, whenUnsatisfiable: DoNotSchedule,
		labelSelector: {matchLabels: {app: web}}}]`, "spec", "template", "spec", "topologySpreadConstraints")
	runAdmissionCases(t, map[string]admissionCase{
		"paused target":                {policy, withPaused(1), newRequest(hpa, nil), "403 rolloutPaused"},
		"paused target, raised bounds": {policy, withPaused(1), newRequest(hpa, newAutoscaler("Deployment", 1, 1)), "403 rolloutPaused"},
		"paused target, unchanged":     {policy, withPaused(1), newRequest(hpa, hpa), "allowed"},
		"paused above the threshold":   {policy, withPaused(2), newRequest(hpa, nil), "allowed"},

		"another component already warns": {policy + pools, databaseAutoscaler, newRequest(withTerms(""), withTerms(ownTerm)), "403 spreadMissing [spreadMissing]"},
		"the maximum only warns": {
			formatPolicy("warnOnly: [tooFewDomains, topologyKeyMismatch], antiAffinity: {domainCounts: {zone: 3}}"), withSnapshot(hpa), newRequest(skewed, nil),
			"403 maxSkewTooLarge [tooFewDomains] [topologyKeyMismatch]",
		},
		"existing violations, lookup fails": {formatPolicy("existingViolations: deny, antiAffinity: {}"), withFailingCluster, newRequest(hpa, newAutoscaler("Deployment", 2, 6)), "500"},
		"each warning once":                 {formatPolicy("warnOnly: [spreadMissing], antiAffinity: {}"), withSnapshot(hpa), newRequest(newWorkload("Deployment", 1), nil), "allowed [spreadMissing]"},
	})
}
