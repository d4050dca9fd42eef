package validate_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

type admissionCase struct {
	policy   string
	cluster  validate.Option
	request  *admissionv1.AdmissionRequest
	expected string
}

// runAdmissionCases sends each request through Admit and its handler.
func runAdmissionCases(t *testing.T, cases map[string]admissionCase) {
	t.Helper()
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			v := mustNewValidator(tc.policy, tc.cluster)
			for _, admit := range []webhook{v.Admit, newHTTPWebhook(t, v.AdmitHandler())} {
				if response := admit(t.Context(), tc.request); summarizeResponse(response) != tc.expected || response.UID != tc.request.UID {
					t.Errorf("got %q, expected %q: %+v", summarizeResponse(response), tc.expected, response)
				}
			}
		})
	}
}

func editRequest(req *admissionv1.AdmissionRequest, edit func(*admissionv1.AdmissionRequest)) *admissionv1.AdmissionRequest {
	edit(req)
	return req
}

func withUsername(user string, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionRequest {
	req.UserInfo.Username = user
	return req
}

func TestWhichRequestsAreValidated(t *testing.T) {
	const denied, controller = "403 replicasOutOfRange", "system:serviceaccount:kube-system:deployment-controller"
	policy := formatPolicy(oneToFour) + databaseKind
	createNineReplicas := func(kind string) *admissionv1.AdmissionRequest { return newRequest(newWorkload(kind, 9), nil) }
	withOperation := func(op admissionv1.Operation, subresource string) *admissionv1.AdmissionRequest {
		return editRequest(createNineReplicas("Deployment"), func(r *admissionv1.AdmissionRequest) { r.Operation, r.SubResource = op, subresource })
	}
	runAdmissionCases(t, map[string]admissionCase{
		"create":            {policy, nil, createNineReplicas("Deployment"), denied},
		"delete":            {policy, nil, withOperation(admissionv1.Delete, ""), "allowed"},
		"connect":           {policy, nil, withOperation(admissionv1.Connect, ""), "allowed"},
		"status":            {policy, nil, withOperation(admissionv1.Update, "status"), "allowed"},
		"unknown operation": {policy, nil, withOperation("create", ""), "400"},

		"ReplicaSet by its controller":          {policy, nil, withUsername(controller, createNineReplicas("ReplicaSet")), "allowed"},
		"ReplicaSet by the controller manager":  {policy, nil, withUsername("system:kube-controller-manager", createNineReplicas("ReplicaSet")), "allowed"},
		"ReplicaSet by a custom controller":     {policy, nil, withUsername("database-controller", createNineReplicas("ReplicaSet")), "allowed"},
		"ReplicaSet by another user":            {policy, nil, createNineReplicas("ReplicaSet"), denied},
		"ReplicaSet's /scale by its controller": {policy, nil, withUsername(controller, newScaleRequest(newWorkload("ReplicaSet", 1), 1, 9)), denied},
		"Deployment by its controller":          {policy, nil, withUsername(controller, createNineReplicas("Deployment")), denied},

		"declared kind's /scale":   {policy, nil, newScaleRequest(newDatabase(""), 1, 9), denied},
		"undeclared kind's /scale": {formatPolicy(oneToFour), nil, newScaleRequest(newDatabase(""), 1, 9), "allowed"},

		"excluded user":        {formatPolicy("match: {excludedUsers: [developer]}, " + oneToFour), nil, createNineReplicas("Deployment"), "allowed"},
		"excluded group":       {formatPolicy("match: {excludedGroups: [developers]}, " + oneToFour), nil, createNineReplicas("Deployment"), "allowed"},
		"excluded by one rule": {formatPolicy("match: {excludedUsers: [developer]}, "+oneToFour, oneToFour), nil, createNineReplicas("Deployment"), denied},
		"other kind":           {formatPolicy("match: {kinds: [StatefulSet.apps]}, " + oneToFour), nil, createNineReplicas("Deployment"), "allowed"},
		"matched kind's autoscaler": {
			formatPolicy("match: {kinds: [StatefulSet.apps]}, " + oneToFour), nil, newRequest(newAutoscaler("StatefulSet", 1, 9), nil), "403 autoscalerOutOfRange",
		},
		"other kind's autoscaler": {
			formatPolicy("match: {kinds: [StatefulSet.apps]}, " + oneToFour), nil, newRequest(newAutoscaler("Deployment", 1, 9), nil), "allowed",
		},
		"request's namespace overrides the object's": {
			formatPolicy("match: {namespaces: [prod]}, " + oneToFour), nil, editRequest(createNineReplicas("Deployment"), func(r *admissionv1.AdmissionRequest) { r.Namespace = "prod" }), denied,
		},
		"decoded object instead of raw JSON": {policy, nil, editRequest(createNineReplicas("Deployment"), func(r *admissionv1.AdmissionRequest) {
			r.Object = runtime.RawExtension{Object: toTyped(newWorkload("Deployment", 9))}
		}), denied},
	})
}

func TestAbsentParents(t *testing.T) {
	spread, controlPlanePolicy, empty := formatPolicy("antiAffinity: {}"), formatPolicy("controlPlane: {}"), withManifests()
	web, controlPlane := newWorkload("Deployment", 1), newControlPlane("")
	runAdmissionCases(t, map[string]admissionCase{
		"scale up, with no Cluster":  {spread, nil, newScaleRequest(web, 1, 3), "403 parentUnknown"},
		"scale up":                   {spread, empty, newScaleRequest(web, 2, 3), "403 parentUnknown"},
		"scale up below minReplicas": {spread, empty, newScaleRequest(web, 0, 1), "allowed"},
		"scale down":                 {spread, empty, newScaleRequest(web, 4, 3), "allowed"},
		"autoscaler":                 {spread, empty, newRequest(newAutoscaler("Deployment", 1, 3), nil), "allowed [parentUnknown]"},
		"control plane to zero":      {controlPlanePolicy, empty, newScaleRequest(controlPlane, 3, 0), "403 replicasNotPositive"},
		"control plane to one":       {controlPlanePolicy, empty, newScaleRequest(controlPlane, 3, 1), "403 parentUnknown"},
		"control plane to five":      {controlPlanePolicy, empty, newScaleRequest(controlPlane, 3, 5), "allowed"},
		"control plane is unchanged": {controlPlanePolicy, empty, newScaleRequest(controlPlane, 2, 2), "allowed"},

		"every possible reason is in warnOnly": {formatPolicy("controlPlane: {}, warnOnly: [replicasEvenWithStackedEtcd]"), empty, newScaleRequest(controlPlane, 3, 4), "allowed [parentUnknown]"},
		"a possible reason is not in warnOnly": {formatPolicy("controlPlane: {}, warnOnly: [replicasEvenWithStackedEtcd]"), empty, newScaleRequest(controlPlane, 3, 2), "403 parentUnknown"},
		"parentUnknown is in warnOnly":         {formatPolicy("controlPlane: {}, warnOnly: [parentUnknown]"), empty, newScaleRequest(controlPlane, 3, 2), "allowed [parentUnknown]"},
	})
}

func TestFailedLookups(t *testing.T) {
	spread, exists := formatPolicy("antiAffinity: {}"), formatPolicy("storage: {mustExist: true}")
	web, team, hpa := newWorkload("Deployment", 1), newWorkload("Deployment", 3, teamTerm), newAutoscaler("Deployment", 1, 3)
	noSuchKind := validate.WithCluster(validate.ClusterFunc(func(context.Context, schema.GroupVersionKind, string, string) (runtime.Object, error) {
		return nil, &meta.NoKindMatchError{}
	}))
	runAdmissionCases(t, map[string]admissionCase{
		"parent":                     {spread, withFailingCluster, newScaleRequest(web, 1, 3), "500"},
		"control plane":              {formatPolicy("controlPlane: {}"), withFailingCluster, newScaleRequest(newControlPlane(""), 3, 2), "500"},
		"autoscaler's target":        {spread, withFailingCluster, newRequest(hpa, nil), "500"},
		"Namespace":                  {spread, withFailingCluster, newRequest(team, nil), "500"},
		"StorageClass":               {exists, withFailingCluster, newRequest(newStatefulSet("a"), nil), "500"},
		"denied anyway":              {formatPolicy("antiAffinity: {}, " + oneToFour), withFailingCluster, newScaleRequest(web, 1, 9), "403 replicasOutOfRange"},
		"unresolved term is removed": {spread, withFailingCluster, newRequest(newWorkload("Deployment", 3, "{}"), newWorkload("Deployment", 3, "{}", teamTerm)), "500"},
		"invalid anyway":             {spread, withFailingCluster, newRequest(newWorkload("Deployment", 3, teamTerm, "{matchLabelKeys: [a], topologyKey: a}"), nil), "403 selectorInvalid"},
		"kind is not installed":      {spread, noSuchKind, newRequest(hpa, nil), "allowed [parentUnknown]"},
		"another term is valid":      {spread, withFailingCluster, newRequest(newWorkload("Deployment", 3, teamTerm, ownTerm), nil), "allowed"},
		"scale down":                 {spread, withFailingCluster, newScaleRequest(web, 4, 3), "allowed"},
		"unchanged autoscaler":       {spread, withFailingCluster, newRequest(hpa, hpa), "allowed"},
		"unchanged term":             {spread, withFailingCluster, newRequest(team, team), "allowed [namespaceUnknown]"},
		"unchanged class":            {exists, withFailingCluster, newRequest(newStatefulSet("a"), newStatefulSet("a")), "allowed [notChecked]"},
	})
	if _, err := mustNewValidator(spread, withFailingCluster).Check(t.Context(), team); !errors.Is(err, errUnreachable) {
		t.Errorf("Check's error does not wrap errUnreachable: %v", err)
	}
}

func TestEachObjectIsLookedUpOnce(t *testing.T) {
	snapshot := must(validate.Snapshot(newWorkload("Deployment", 1, teamTerm), parseObject("{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: a}}}")))
	var lookups []string
	recordingCluster := validate.ClusterFunc(func(ctx context.Context, gvk schema.GroupVersionKind, namespace, name string) (runtime.Object, error) {
		lookups = append(lookups, gvk.GroupVersion().String()+" "+gvk.Kind+" "+namespace+"/"+name)
		return snapshot.Get(ctx, gvk, namespace, name)
	})
	v := mustNewValidator(formatPolicy("antiAffinity: {}", "antiAffinity: {required: true}"), validate.WithCluster(recordingCluster))
	got := summarizeResponse(v.Admit(t.Context(), newScaleRequest(newWorkload("Deployment", 1), 1, 3)))
	if all := strings.Join(lookups, ", "); got != "allowed" || all != "apps/v1 Deployment shop/web, v1 Namespace /shop" {
		t.Errorf("got %q after the lookups %s", got, all)
	}
}

func TestUnreadableOldCustomObjectDoesNotBlockUpdates(t *testing.T) {
	policy, unreadable := formatPolicy(oneToFour)+databaseKind, newDatabase("size: large")
	finalized := unreadable.DeepCopy()
	finalized.SetFinalizers([]string{"example.com/backup"})
	runAdmissionCases(t, map[string]admissionCase{
		"create":                  {policy, nil, newRequest(unreadable, nil), "400"},
		"finalizer removed":       {policy, nil, newRequest(unreadable, finalized), "allowed [notChecked]"},
		"fixed":                   {policy, nil, newRequest(newDatabase("size: 3"), unreadable), "allowed"},
		"fixed, but out of range": {policy, nil, newRequest(newDatabase("size: 9"), unreadable), "403 replicasOutOfRange"},
		"other field":             {policy, nil, newRequest(newDatabase("size: large, paused: true"), unreadable), "allowed [notChecked]"},
		"new claims":              {policy, nil, newRequest(newDatabase("size: large, disks: [{}]"), unreadable), "400"},
		"another kind": {policy, nil, editRequest(newRequest(unreadable, unreadable), func(r *admissionv1.AdmissionRequest) {
			r.Object.Raw, r.OldObject.Raw = []byte(`{"kind":"Other"}`), []byte(`{"kind":"Other"}`)
		}), "400"},
		"another invalid value": {policy, nil, newRequest(newDatabase("size: huge"), unreadable), "400"},
	})
}

func TestMutatePatchesOnlyWhatAdmitWouldDeny(t *testing.T) {
	newClaim := func(annotations string) *unstructured.Unstructured {
		return parseObject("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a, namespace: shop, annotations: {" + annotations + "}}, spec: {}}")
	}
	const annotated = "volume.beta.kubernetes.io/storage-class: fast"
	create := newRequest(newStatefulSet("fast"), nil)
	for name, tc := range map[string]struct {
		policy   string
		request  *admissionv1.AdmissionRequest
		expected string
	}{
		"field":          {formatPolicy(fastToCheap), create, `[{"op":"add","path":"/spec/volumeClaimTemplates/0/spec/storageClassName","value":"cheap"}]`},
		"annotation":     {formatPolicy(fastToCheap), newRequest(newClaim(annotated), nil), `[{"op":"add","path":"/metadata/annotations/volume.beta.kubernetes.io~1storage-class","value":"cheap"}]`},
		"no fallback":    {formatPolicy(denyFast), create, ""},
		"rule warns":     {formatPolicy("action: warn, " + fastToCheap), create, ""},
		"reason warns":   {formatPolicy("warnOnly: [storageClassDenied], " + fastToCheap), create, ""},
		"user excluded":  {formatPolicy("match: {excludedUsers: [developer]}, " + fastToCheap), create, ""},
		"fallback fails": {formatPolicy(fastToCheap, "storage: {deniedStorageClasses: [cheap]}"), create, ""},
		"status": {formatPolicy(fastToCheap), editRequest(newRequest(newClaim(annotated), newClaim("")), func(r *admissionv1.AdmissionRequest) {
			r.SubResource = "status"
		}), ""},
	} {
		if response, _ := mutateAndPatch(t, mustNewValidator(tc.policy).Mutate, tc.request); string(response.Patch) != tc.expected {
			t.Errorf("%s: got the patch %s, expected %s", name, response.Patch, tc.expected)
		}
	}
}

func TestNilRequestIsRejected(t *testing.T) {
	v := mustNewValidator(formatPolicy(oneToFour))
	for _, hook := range []webhook{v.Admit, v.Mutate} {
		if got := summarizeResponse(hook(t.Context(), nil)); got != "400" {
			t.Errorf("got %q", got)
		}
	}
}
