package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

// checker validates each manifest, with the other inputs as the cluster.
type checker struct {
	validator    *validate.Validator
	reader       reader
	coveredKinds []validate.Kind
}

func newChecker(policy validate.Policy, defaultNamespace string) (*checker, error) {
	c := &checker{reader: reader{defaultNamespace, map[schema.GroupKind]bool{}}}
	var err error
	if c.validator, err = validate.New(policy, validate.WithCluster(subjectCluster{})); err != nil {
		return nil, err
	}
	c.coveredKinds = c.validator.Kinds()
	for _, kind := range slices.Concat(c.coveredKinds, c.validator.Lookups()) {
		c.reader.retainedKinds[kind.GroupKind] = true
	}
	// The validator rejects a Scale, which must not pass unchecked.
	c.reader.retainedKinds[schema.GroupKind{Group: "autoscaling", Kind: "Scale"}] = true
	if len(policy.CustomKinds)+len(policy.Presets) > 0 {
		c.reader.retainedKinds[crdKind] = true
	}
	return c, nil
}

// checkManifests sets the result of each manifest. Any result can depend on a lookup, so it needs all inputs at once.
func (c *checker) checkManifests(manifests, baseline []*manifest) {
	loadCluster(manifests)
	loadCluster(baseline)
	pairWithBaseline(manifests, baseline)
	// Lookups read these manifests concurrently, but never the fields that are set here.
	forEachParallel(slices.Values(manifests), func(m *manifest) {
		if m.json != nil {
			m.err = c.checkManifest(m)
		}
		if note := c.suggestKind(m.id.kind); note != "" {
			m.notes = append(m.notes, note)
		}
	})
}

// checkManifest validates m as an update of its old object, or as a create if it has none that the library can read.
func (c *checker) checkManifest(m *manifest) error {
	obj, err := m.decodeObject()
	if err != nil {
		return err
	}
	old, oldFindings := c.checkOldObject(m)
	m.result, err = c.validator.CheckUpdate(withSubject(context.Background(), m), obj, old)
	for _, f := range m.result.Findings {
		if old == nil {
			// Without an old object, the library can only mean that an autoscaler's target has the violation by itself.
			f.Error.Detail = strings.Replace(f.Error.Detail, "existing violation", "also without this autoscaler", 1)
		}
		m.findings = append(m.findings, finding{Finding: f})
	}
	if old != nil {
		markExisting(m.findings, oldFindings)
		c.denyLookupRegressions(m, obj, old)
	}
	return err
}

// suggestKind returns a note if no rule covers kind, but one covers a kind that it may be a typo for. A group without
// a dot cannot belong to a CRD, so a known kind name in such a group is a typo too.
func (c *checker) suggestKind(kind schema.GroupKind) (note string) {
	for _, k := range c.coveredKinds {
		switch {
		case k.GroupKind == kind:
			return ""
		case strings.EqualFold(k.Kind, kind.Kind) && (k.Group == kind.Group || !strings.Contains(kind.Group, ".")):
			note = fmt.Sprintf("not checked: no rule covers %s; did you mean %s?", kind, k.GroupKind)
		}
	}
	return note
}
