package validate_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/scale"
	"github.com/kubevet/kubevet/storage"
	"github.com/kubevet/kubevet/validate"
)

func getStatus(t *testing.T, result validate.Result) metav1.Status {
	t.Helper()
	var status *apierrors.StatusError
	if !errors.As(result.Err(), &status) {
		t.Fatalf("%v is no status error", result.Err())
	}
	return status.Status()
}

func TestDenialStatusIsSelfContained(t *testing.T) {
	const body = "Invalid value: 9: must be 1 to 4; use 4"
	expected := metav1.Status{
		Status: metav1.StatusFailure, Code: 403, Reason: metav1.StatusReasonForbidden,
		Message: `Deployment.apps "web" in namespace "shop" is forbidden: [replicasOutOfRange] rule "small": spec.replicas: ` + body,
		Details: &metav1.StatusDetails{Group: "apps", Kind: "Deployment", Name: "web", Causes: []metav1.StatusCause{
			{Type: scale.ReasonOutOfRange, Field: "spec.replicas", Message: body},
		}},
	}
	result := must(mustNewValidator(formatPolicy("name: small, "+oneToFour)).Check(t.Context(), newWorkload("Deployment", 9)))
	if diff := cmp.Diff(expected, getStatus(t, result)); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestLongListsAreTruncatedAndCounted(t *testing.T) {
	set := newStatefulSet(slices.Repeat([]string{"fast"}, 130)...)
	result := must(mustNewValidator(formatPolicy(denyFast, "action: warn, "+denyFast)).Check(t.Context(), set))
	status, warnings := getStatus(t, result), result.Warnings()
	if len(result.Errors()) != 130 || len(status.Details.Causes) != 100 || !strings.HasSuffix(status.Message, "and 30 more errors") {
		t.Errorf("got %d errors, %d causes and the message %s", len(result.Errors()), len(status.Details.Causes), status.Message)
	}
	admitted := mustNewValidator(formatPolicy("action: warn, "+denyFast)).Admit(t.Context(), newRequest(set, nil))
	for _, warnings := range [][]string{warnings, admitted.Warnings} {
		listed, runeCount := warnings[:len(warnings)-1], utf8.RuneCountInString(strings.Join(warnings, ""))
		if runeCount > 4000 || runeCount < 3500 || warnings[len(listed)] != fmt.Sprintf("[storageClassDenied] and %d more warnings", 130-len(listed)) ||
			slices.ContainsFunc(listed, func(warning string) bool { return !strings.HasSuffix(warning, `")`) }) {
			t.Errorf("got %d runes in the warnings %q", runeCount, warnings)
		}
	}
	if denied := mustNewValidator(formatPolicy(denyFast)).Admit(t.Context(), newRequest(set, nil)); !strings.HasSuffix(denied.Result.Message, "and 30 more errors") {
		t.Errorf("got the denial %s", denied.Result.Message)
	}
}

func TestUserInputIsEscaped(t *testing.T) {
	const hostile = "a\n\x1b[2J\u202e\x00"
	set := newStatefulSet(hostile, strings.Repeat("é", 5000))
	set.SetName(hostile)
	const allowOne = "storage: {allowedStorageClasses: [cheap]}"
	result := must(mustNewValidator(formatPolicy(allowOne, `name: "b\e", action: warn, `+allowOne)).Check(t.Context(), set))
	isUnprintable := func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }
	if message := result.Err().Error(); strings.ContainsFunc(message, isUnprintable) || len(message) > 2000 {
		t.Errorf("got the denial %q", message)
	}
	if len(result.Warnings()) != 2 {
		t.Fatalf("got the warnings %q", result.Warnings())
	}
	for _, warning := range result.Warnings() {
		if !strings.HasPrefix(warning, "[storageClassNotAllowed] ") || strings.ContainsFunc(warning, isUnprintable) {
			t.Errorf("got the warning %q", warning)
		}
	}
}

func TestOnlyAdviceIsCompliant(t *testing.T) {
	for name, tc := range map[string]struct {
		rule              string
		compliant, denied bool
	}{
		"denial":  {oneToFour, false, true},
		"warning": {"action: warn, " + oneToFour, false, false},
		"advice":  {"antiAffinity: {}", true, false},
	} {
		result := must(mustNewValidator(formatPolicy(tc.rule)).Check(t.Context(), newAutoscaler("Deployment", 1, 9)))
		if len(result.Findings) != 1 || result.Compliant() != tc.compliant || (result.Err() != nil) != tc.denied || (result.Warnings() == nil) != tc.denied {
			t.Errorf("%s: got %q, compliant %t, error %v", name, formatFindings(result), result.Compliant(), result.Err())
		}
	}
}

func TestOwnCRDNeedsNoPolicy(t *testing.T) {
	db := newTypedDatabase(`size: 5, disks: [{}, {spec: {storageClassName: fast}}], pods: {metadata: {labels: {app: db}},
		spec: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [` + ownTerm + `]}}}}`)
	spec := field.NewPath("spec")

	result := validate.NewResult(schema.GroupKind{Group: "example.com", Kind: "Database"}, db)
	result.Add(scale.Ranges{{Min: 1, Max: 4}}.Validate(*db.Spec.Size, nil, spec.Child("size")))
	result.Add(affinity.Rule{}.Validate(&affinity.Pods{Template: &db.Spec.Pods, Path: spec.Child("pods"), Replicas: *db.Spec.Size}, nil))
	result.Add(storage.Rule{Denied: []string{"fast"}}.Validate(storage.Templates(db.Spec.Disks, spec.Child("disks")), nil))
	result.Add(field.ErrorList{field.Required(spec.Child("engine"), "")}, field.ErrorList{field.Forbidden(spec.Child("legacy"), "is retired")})

	expected := []string{
		"replicasOutOfRange spec.size",
		"selectorMismatch spec.pods.spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].labelSelector",
		"storageClassDenied spec.disks[1].spec.storageClassName",
		" spec.engine",
	}
	if diff := cmp.Diff(expected, listErrorKeys(result.Errors())); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
	if status := getStatus(t, *result); status.Details.Causes[3].Type != metav1.CauseTypeFieldValueRequired || status.Details.Name != "orders" {
		t.Errorf("got %+v", status.Details)
	}
	if diff := cmp.Diff([]string{"spec.legacy: is retired"}, result.Warnings()); diff != "" {
		t.Errorf("a warning with no reason code (-expected +actual):\n%s", diff)
	}
}
