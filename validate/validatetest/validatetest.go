// Package validatetest runs table tests of a policy and of the checks that it enables.
//
// Each request takes the API server's path: the mutating webhook, its patch, and then the validating webhook. Objects
// are sent as given, without the API server's defaults.
package validatetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/validate"
)

// Constructor returns the validator under test. It must pass options to [validate.New]: they are the case's Cluster,
// and an observer. A [validate.WithCluster] after them replaces that Cluster.
type Constructor func(options ...validate.Option) (*validate.Validator, error)

// Policy returns the Constructor for the text of a policy file.
func Policy(policyFile string, options ...validate.Option) Constructor {
	return func(caseOptions ...validate.Option) (*validate.Validator, error) {
		policy, err := validate.ParsePolicy([]byte(policyFile))
		if err != nil {
			return nil, err
		}
		return validate.New(policy, slices.Concat(caseOptions, options)...)
	}
}

// Case is a request and its expected outcome. With no expectation set, the request must match a rule and have no finding.
type Case struct {
	Name    string
	Request Request
	// Cluster holds what lookups find and list, such as Namespaces, StorageClasses and autoscalers.
	Cluster []runtime.Object

	// These are the expected findings, in any order, each as "REASON FIELD": "replicasOutOfRange spec.replicas".
	// Warnings includes advice, Audits has the findings of rules with action audit, and Rewrites those of the patch.
	Denials, Warnings, Audits, Rewrites []string
	// Patched, if set, is the expected object after the patch.
	Patched runtime.Object
	// Error, if set, is part of the expected error of a request that cannot be validated.
	Error string
	// Unmatched is true if no rule is expected to match the request.
	Unmatched bool
}

// Run runs each case as a subtest, with [RunCase].
func Run(t *testing.T, newValidator Constructor, cases []Case) {
	t.Helper()
	if len(cases) == 0 {
		t.Error("there are no cases")
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Helper()
			RunCase(t, newValidator, c)
		})
	}
}

// RunCase fails t if the outcome differs from the expected one, or if the policy has [validate.Validator.Diagnostics].
func RunCase(t testing.TB, newValidator Constructor, c Case) {
	t.Helper()
	r := runner{t: t, Case: c}
	if err := r.run(newValidator); err != nil {
		t.Error(err)
	}
}

// runner runs one case.
type runner struct {
	Case
	t         testing.TB
	cluster   cluster
	decisions []validate.Decision
}

// cluster is filled after the validator is built, because only that can identify typed objects.
type cluster struct {
	validate.Cluster
	validate.ClusterLister
}

type findings struct{ Denials, Warnings, Audits, Rewrites []string }

func (r *runner) run(newValidator Constructor) error {
	r.t.Helper()
	if newValidator == nil {
		return errors.New("the Constructor is nil")
	}
	v, err := newValidator(validate.WithCluster(&r.cluster), validate.WithObserver(func(_ context.Context, d validate.Decision) {
		r.decisions = append(r.decisions, d)
	}))
	if err != nil {
		return err
	}
	for _, diagnostic := range v.Diagnostics() {
		r.t.Errorf("policy diagnostic: %s: %s", diagnostic.Field, diagnostic.Detail)
	}
	req, err := r.Request.build(v)
	if err != nil {
		return fmt.Errorf("invalid Request: %w", err)
	}
	if err := r.fillCluster(v); err != nil {
		return fmt.Errorf("invalid Cluster: %w", err)
	}
	if err := r.sendRequest(v, req); err != nil {
		return err
	}
	r.compareDecisions()
	switch rules, err := v.MatchingRules(r.t.Context(), req); {
	case err != nil:
		// compareDecisions has compared the error of an unreadable request.
	case len(rules) == 0 && !r.Unmatched:
		r.t.Error("no rule matches the request; set Unmatched if that is expected")
	case len(rules) > 0 && r.Unmatched:
		r.t.Errorf("expected no rule to match the request, but these do: %q", rules)
	}
	return r.comparePatched(v, req.Object.Raw)
}

func (r *runner) fillCluster(v *validate.Validator) (err error) {
	objects := slices.Clone(r.Cluster)
	if r.Request.isScale {
		objects = append(objects, r.Request.obj)
	}
	for i := range objects {
		if objects[i], err = toUnstructured(v, objects[i]); err != nil {
			return fmt.Errorf("object %d: %w", i, err)
		}
	}
	r.cluster.Cluster, err = validate.Snapshot(objects...)
	r.cluster.ClusterLister, _ = r.cluster.Cluster.(validate.ClusterLister)
	return err
}

// sendRequest calls both webhooks, and applies the patch to req.
func (r *runner) sendRequest(v *validate.Validator, req *admissionv1.AdmissionRequest) error {
	response := v.Mutate(r.t.Context(), req)
	if len(r.decisions) == 0 {
		return errors.New("the Constructor must pass its options to validate.New")
	}
	if response.Patch != nil {
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err == nil {
			req.Object.Raw, err = patch.Apply(req.Object.Raw)
		}
		if err != nil {
			return fmt.Errorf("cannot apply the patch %s: %w", response.Patch, err)
		}
	}
	if response.Allowed {
		v.Admit(r.t.Context(), req)
	}
	return nil
}

func (r *runner) compareDecisions() {
	r.t.Helper()
	var actual findings
	var messages []string
	var err error
	for _, d := range r.decisions {
		err = errors.Join(err, d.Err)
		for _, f := range d.Result.Findings {
			list := &actual.Warnings
			switch {
			case d.Mutating:
				list = &actual.Rewrites
			case f.AuditOnly:
				list = &actual.Audits
			case f.Severity == validate.SeverityDeny:
				list = &actual.Denials
			}
			*list, messages = append(*list, f.Error.Origin+" "+f.Error.Field), append(messages, f.String())
		}
	}
	expected := findings{r.Denials, r.Warnings, r.Audits, r.Rewrites}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty(), cmpopts.SortSlices(strings.Compare)); diff != "" {
		r.t.Errorf("findings differ (-expected +actual):\n%s%s", diff, strings.Join(messages, "\n"))
	}
	switch {
	case r.Error == "" && err != nil:
		r.t.Errorf("the request could not be validated: %v", err)
	case r.Error != "" && (err == nil || !strings.Contains(err.Error(), r.Error)):
		r.t.Errorf("expected an error that contains %q, got %v", r.Error, err)
	}
}

func (r *runner) comparePatched(v *validate.Validator, data []byte) error {
	if r.Patched == nil {
		return nil
	}
	expected, err := toUnstructured(v, r.Patched)
	if err != nil {
		return fmt.Errorf("invalid Patched: %w", err)
	}
	actual, err := parseManifest(data)
	if err != nil {
		return err
	}
	if diff := cmp.Diff(expected.Object, actual.Object); diff != "" {
		return fmt.Errorf("the patched object differs (-expected +actual):\n%s", diff)
	}
	return nil
}
