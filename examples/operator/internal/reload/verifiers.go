package reload

import (
	"context"
	"fmt"
	"sync"

	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The reasons of problems that no verifier reports.
const (
	reasonNotLoaded   = "PolicyNotLoaded"
	reasonNotVerified = "PolicyNotVerified"
)

// verifiers each find one kind of problem in the enforced policy. A problem does not stop its enforcement.
var verifiers = []struct {
	// reason is that of the Events, and the label of the gauge.
	reason string
	// verify returns a message for each problem. install.Installation.BuildRBAC must allow what it reads.
	verify func(*verification, context.Context) ([]string, error)
}{
	{"RuleIneffective", (*verification).listDiagnostics},
	{"PolicyChangeIncomplete", (*verification).verifyNoAlternate},
	{"PermissionMissing", (*verification).verifyPermissions},
	{"RegistrationStale", (*verification).verifyRegistration},
	{"FallbackStorageClassMissing", (*verification).verifyFallbackClasses},
	{"CustomKindMismatch", (*verification).verifyCustomKinds},
	{"CustomKindNotServed", (*verification).verifyCustomKindsAreServed},
	{"PresetMismatch", (*verification).verifyPresets},
}

// verification is the state of one policy's verifiers.
type verification struct {
	*Reloader
	policy         *Policy
	crds           *crdWatcher
	hasPermissions bool
}

// verifyPolicy reports that p is enforced, and then its problems, until ctx is done.
func (r *Reloader) verifyPolicy(ctx context.Context, p *Policy) {
	v := &verification{Reloader: r, policy: p, crds: newCRDWatcher(r.verifierClient, p.Policy)}
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { v.crds.cache.Run(ctx) })

	isEventWritten := false
	r.reporter.reportLoaded(ctx, p.Files)
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// A policy change waits for this Event, so a failed write is retried.
		isEventWritten = isEventWritten || r.reporter.writeLoadedEvent(ctx, p.Files)
		v.runVerifiers(ctx)
	}, verifyPeriod)
}

// runVerifiers keeps the previous problems of a verifier that fails, and reports the failure as a problem.
func (v *verification) runVerifiers(ctx context.Context) {
	var failures []string
	for _, verifier := range verifiers {
		if problems, err := verifier.verify(v, ctx); err != nil {
			failures = append(failures, fmt.Sprintf("cannot check for %s: %v", verifier.reason, err))
		} else {
			v.reporter.setProblems(ctx, verifier.reason, problems)
		}
	}
	v.reporter.setProblems(ctx, reasonNotVerified, failures)
}

func (v *verification) listDiagnostics(context.Context) (problems []string, _ error) {
	for _, diagnostic := range v.policy.Validator.Diagnostics() {
		problems = append(problems, diagnostic.Field+": "+diagnostic.Detail)
	}
	return problems, nil
}

func (v *verification) verifyNoAlternate(context.Context) (problems []string, _ error) {
	if v.policy.Alternate != nil {
		problems = append(problems, `a write that the policy denies is admitted if the alternate policy allows it; finish the policy change by applying "operator manifest" without -alternate-policy`)
	}
	return problems, nil
}

// verifyPermissions is for a replica's first policy, which is loaded even without its permissions. It takes a request
// for each permission, so it stops once all are granted.
func (v *verification) verifyPermissions(ctx context.Context) (problems []string, err error) {
	if !v.hasPermissions {
		problems, err = v.findMissingPermissions(ctx, v.policy.Installation)
		v.hasPermissions = err == nil && len(problems) == 0
	}
	return problems, err
}

func (v *verification) verifyRegistration(ctx context.Context) (problems []string, err error) {
	stale, err := v.policy.FindStaleConfigurations(ctx, v.verifierClient)
	for _, configuration := range stale {
		problems = append(problems, configuration+` is missing or does not match the enforced policy; apply the output of "operator registration"`)
	}
	return problems, err
}

func (v *verification) verifyFallbackClasses(ctx context.Context) (problems []string, err error) {
	for _, class := range v.policy.ListFallbackClasses() {
		_, err := v.verifierClient.Get(ctx, storagev1.SchemeGroupVersion.WithKind("StorageClass"), "", class)
		if apierrors.IsNotFound(err) {
			problems = append(problems, fmt.Sprintf("the fallback StorageClass %q does not exist, so no volume is provisioned for a rewritten claim", class))
		} else if err != nil {
			return nil, err
		}
	}
	return problems, nil
}

func (v *verification) verifyCustomKinds(ctx context.Context) ([]string, error) {
	return v.crds.listMismatches(ctx, customKindsField)
}

// verifyPresets has its own reason, because a preset also has the paths of other releases of a CRD.
func (v *verification) verifyPresets(ctx context.Context) ([]string, error) {
	return v.crds.listMismatches(ctx, presetsField)
}

// verifyCustomKindsAreServed reads discovery, which also has the kinds of aggregated APIs. It skips presets, since a
// cluster may have only some of their CRDs.
func (v *verification) verifyCustomKindsAreServed(ctx context.Context) (problems []string, err error) {
	for i, kind := range v.policy.Policy.CustomKinds {
		groupKind := getGroupKind(kind)
		switch resource, err := v.verifierClient.FindResource(ctx, groupKind); {
		case err != nil:
			return nil, fmt.Errorf("discovering %s: %w", groupKind, err)
		case resource == "":
			problems = append(problems, fmt.Sprintf("customKinds[%d]: the cluster does not serve %s; install its CRD, or correct the group or kind", i, groupKind))
		case resource != kind.Resource:
			problems = append(problems, fmt.Sprintf("customKinds[%d]: the cluster serves %s as the resource %q, not %q, so its writes bypass the webhooks",
				i, groupKind, resource, kind.Resource))
		}
	}
	return problems, nil
}
