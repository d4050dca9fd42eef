package validate_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/kubevet/kubevet/validate"
)

const allChecks = oneToFour + ", " + fastToCheap + ", antiAffinity: {}, controlPlane: {}"

// queueSpec is recursive, so that one Go type serves every shape of component.
type queueSpec struct {
	Name     string              `json:"name,omitempty"`
	ID       *int64              `json:"id,omitempty"`
	Count    *int32              `json:"count,omitempty"`
	Limit    *int64              `json:"limit,omitempty"`
	Surge    *intstr.IntOrString `json:"surge,omitempty"`
	External []string            `json:"external,omitempty"`

	Template     *corev1.PodTemplateSpec           `json:"template,omitempty"`
	Ref          *corev1.ObjectReference           `json:"ref,omitempty"`
	Affinity     *corev1.Affinity                  `json:"affinity,omitempty"`
	Constraints  []corev1.TopologySpreadConstraint `json:"constraints,omitempty"`
	NodeSelector map[string]string                 `json:"nodeSelector,omitempty"`
	Labels       map[string]string                 `json:"labels,omitempty"`

	Class   string                         `json:"class,omitempty"`
	Classes map[string]string              `json:"classes,omitempty"`
	Tiers   []string                       `json:"tiers,omitempty"`
	Claims  []corev1.PersistentVolumeClaim `json:"claims,omitempty"`
	Claim   *corev1.PersistentVolumeClaim  `json:"claim,omitempty"`

	Disk  *corev1.PersistentVolumeClaimSpec `json:"disk,omitempty"`
	Main  *queueSpec                        `json:"main,omitempty"`
	Pools []queueSpec                       `json:"pools,omitempty"`
	Roles map[string]queueSpec              `json:"roles,omitempty"`
}

type typedQueue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              queueSpec `json:"spec"`
}

func (s *typedQueue) DeepCopyObject() runtime.Object { return convertToQueue(s) }

// convertToQueue returns nil for a nil object.
func convertToQueue(obj runtime.Object) (queue *typedQueue) {
	if u, isUnstructured := obj.(*unstructured.Unstructured); !isUnstructured || u != nil {
		utilruntime.Must(json.Unmarshal(must(json.Marshal(obj)), &queue))
	}
	return queue
}

// formatQueueKind returns a customKinds key that declares the kind Queue with the given keys.
func formatQueueKind(keys string) string {
	return "\ncustomKinds: [{group: example.com, kind: Queue, resource: queues, " + keys + "}]"
}

// newCustomObject returns the object shop/logs of a type such as "example.com/v1 Queue", or nil if spec is empty.
func newCustomObject(objectType, spec string) *unstructured.Unstructured {
	if spec == "" {
		return nil
	}
	apiVersion, kind, _ := strings.Cut(objectType, " ")
	return parseObject("{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: logs, namespace: shop}, spec: {" + spec + "}}")
}

func newQueue(spec string) *unstructured.Unstructured {
	return newCustomObject("example.com/v1 Queue", spec)
}

// formatAffinity returns an affinity member with one required hostname term.
func formatAffinity(matchLabels string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [" +
		"{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {" + matchLabels + "}}}]}}"
}

const requiredTermPath = "affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0]"

// listFindings returns "severity reason field" for each finding.
func listFindings(results ...validate.Result) (findings []string) {
	for _, result := range results {
		for _, f := range result.Findings {
			findings = append(findings, string(f.Severity)+" "+f.Error.Origin+" "+f.Error.Field)
		}
	}
	return findings
}

func assertEqual[T any](t *testing.T, subject string, expected, actual T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-expected +actual):\n%s", subject, diff)
	}
}

// mutateAndValidate returns the rewrites and then the findings of an unstructured object. It asserts that admission, which
// reads JSON, gives the same object and causes, and that Trim changes no result.
func mutateAndValidate(t *testing.T, v *validate.Validator, obj, old *unstructured.Unstructured) []string {
	t.Helper()
	original := obj.DeepCopy()
	rewritten, rewrites, err := v.Rewrite(t.Context(), obj, old)
	if err != nil {
		t.Fatal(err)
	}
	result := must(v.CheckUpdate(t.Context(), rewritten, old))
	assertEqual(t, "trimmed", must(v.Check(t.Context(), obj)), must(v.Check(t.Context(), v.Trim(obj))))
	assertEqual(t, "input", original, obj)

	req := newRequest(obj, old)
	for _, k := range v.Kinds() {
		if k.GroupKind == obj.GroupVersionKind().GroupKind() {
			req.Resource.Resource = k.Resource
		}
	}
	_, patched := mutateAndPatch(t, newHTTPWebhook(t, v.MutateHandler()), req)
	assertEqual[runtime.Object](t, "patched object", rewritten, parseRawObject(patched.Object.Raw))
	response := newHTTPWebhook(t, v.AdmitHandler())(t.Context(), patched)
	assertEqual(t, "causes", listErrorKeys(result.Errors()), listCauseKeys(response))
	assertEqual(t, "warnings", slices.Compact(listWarningReasons(result.Warnings())), slices.Compact(listWarningReasons(response.Warnings)))
	return listFindings(rewrites, result)
}

// componentCase is a declaration of Queue, the new and old spec, and the rewrites and findings under allChecks.
type componentCase struct {
	name, keys, spec, oldSpec string
	expected                  []string
}

func runComponentCases(t *testing.T, cases []componentCase, options ...validate.Option) {
	t.Helper()
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			v, obj, old := mustNewValidator(formatPolicy(allChecks)+formatQueueKind(tc.keys), options...), newQueue(tc.spec), newQueue(tc.oldSpec)
			assertEqual(t, "unstructured", tc.expected, mutateAndValidate(t, v, obj, old))

			typed, typedOld := convertToQueue(obj), convertToQueue(old)
			rewritten, rewrites, err := v.Rewrite(t.Context(), typed, typedOld)
			if err != nil {
				t.Fatal(err)
			}
			assertEqual(t, "typed", tc.expected, listFindings(rewrites, must(v.CheckUpdate(t.Context(), rewritten, typedOld))))
			assertEqual(t, "typed input", convertToQueue(obj), typed)
		})
	}
}
