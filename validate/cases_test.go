package validate_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

// testCase is described in testdata/cases/README.md.
type testCase struct {
	Name     string
	Policy   json.RawMessage
	Cluster  []*unstructured.Unstructured
	Object   *unstructured.Unstructured
	Request  *admissionv1.AdmissionRequest
	Expected struct {
		Allowed  bool
		Errors   []struct{ Reason, Field string }
		Warnings []string
		Patched  json.RawMessage
	} `json:"want"`
}

func loadCases(t testing.TB) []testCase {
	t.Helper()
	var cases []testCase
	for _, file := range must(filepath.Glob("testdata/cases/*.jsonl")) {
		for line := range bytes.Lines(must(os.ReadFile(file))) {
			var c testCase
			if err := json.Unmarshal(line, &c); err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			cases = append(cases, c)
		}
	}
	if len(cases) < 288 {
		t.Fatalf("found only %d cases", len(cases))
	}
	return cases
}

func (c *testCase) newValidator() *validate.Validator {
	var options []validate.Option
	if c.Cluster != nil {
		var objects []runtime.Object
		for _, obj := range c.Cluster {
			objects = append(objects, obj)
		}
		options = append(options, validate.WithCluster(must(validate.Snapshot(objects...))))
	}
	return must(validate.New(must(validate.ParsePolicy(c.Policy)), options...))
}

func (c *testCase) assertResult(t *testing.T, allowed bool, errs, warnings []string) {
	t.Helper()
	if allowed != c.Expected.Allowed {
		t.Errorf("allowed = %t, with errors %q", allowed, errs)
	}
	for _, expected := range c.Expected.Errors {
		if !slices.ContainsFunc(errs, func(got string) bool {
			return got == expected.Reason+" "+expected.Field || expected.Field == "" && strings.HasPrefix(got, expected.Reason+" ")
		}) {
			t.Errorf("errors %q lack %v", errs, expected)
		}
	}
	if c.Expected.Warnings != nil && len(c.Expected.Warnings) == 0 && len(warnings) > 0 {
		t.Errorf("unexpected warnings %q", warnings)
	}
	for _, expected := range c.Expected.Warnings {
		if !slices.Contains(listWarningReasons(warnings), expected) {
			t.Errorf("warnings %q lack %s", warnings, expected)
		}
	}
}

func TestCases(t *testing.T) {
	for _, c := range loadCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			v := c.newValidator()
			if c.Object != nil {
				result := must(v.Check(t.Context(), c.Object))
				c.assertResult(t, result.Err() == nil, listErrorKeys(result.Errors()), result.Warnings())
				return
			}
			for name, hooks := range map[string][2]webhook{
				"functions": {v.Mutate, v.Admit},
				"handlers":  {newHTTPWebhook(t, v.MutateHandler()), newHTTPWebhook(t, v.AdmitHandler())},
			} {
				t.Run(name, func(t *testing.T) {
					mutated, patched := mutateAndPatch(t, hooks[0], c.Request)
					admitted := hooks[1](t.Context(), patched)
					if admitted.UID != c.Request.UID || admitted.Patch != nil || admitted.PatchType != nil {
						t.Errorf("Admit returned %+v", admitted)
					}
					c.assertResult(t, admitted.Allowed, listCauseKeys(admitted), slices.Concat(mutated.Warnings, admitted.Warnings))
					if diff := cmp.Diff(c.getExpectedPatch(), diffValues(c.Request.Object.Raw, patched.Object.Raw)); diff != "" {
						t.Errorf("patched (-expected +actual):\n%s", diff)
					}
				})
			}
		})
	}
}

// Each case's object is validated as unstructured and, if builtinScheme has its Go type, as typed.
func TestTypedAndUnstructuredAgreeAndAreNotModified(t *testing.T) {
	typedCount := 0
	for _, c := range loadCases(t) {
		obj, old := c.Object, (*unstructured.Unstructured)(nil)
		if c.Request != nil {
			if c.Request.SubResource != "" || c.Request.Object.Raw == nil {
				continue
			}
			obj, old = parseRawObject(c.Request.Object.Raw), parseRawObject(c.Request.OldObject.Raw)
		}
		v := c.newValidator()
		checkAndRewrite := func(obj, old runtime.Object) (validate.Result, validate.Result) {
			before := must(json.Marshal([]runtime.Object{obj, old}))
			checked := must(v.CheckUpdate(t.Context(), obj, old))
			_, rewritten, err := v.Rewrite(t.Context(), obj, old)
			if after := must(json.Marshal([]runtime.Object{obj, old})); err != nil || !bytes.Equal(before, after) {
				t.Errorf("%s: a %T was changed, or could not be rewritten: %v", c.Name, obj, err)
			}
			return checked, rewritten
		}
		checked, rewritten := checkAndRewrite(obj, old)
		if typed := toTyped(obj); typed != nil {
			typedCount++
			typedChecked, typedRewritten := checkAndRewrite(typed, toTyped(old))
			if diff := cmp.Diff([]validate.Result{checked, rewritten}, []validate.Result{typedChecked, typedRewritten}); diff != "" {
				t.Errorf("%s (-unstructured +typed):\n%s", c.Name, diff)
			}
		}
	}
	if typedCount < 100 {
		t.Errorf("only %d cases have a typed object", typedCount)
	}
}

func (c *testCase) getExpectedPatch() map[string]any {
	if c.Expected.Patched == nil {
		return nil
	}
	return parseRawObject(c.Expected.Patched).Object
}
