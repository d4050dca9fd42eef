package violation

import "k8s.io/apimachinery/pkg/util/validation/field"

// Phase is what a [Collector] does with the violations that a rule visits.
type Phase uint8

const (
	// Report builds an error or a warning for each violation.
	Report Phase = iota
	// RecordOld indexes the old object's violations, which Report turns into warnings.
	RecordOld
	// RecordScaledDown indexes those of the old object at the new, lower replica count, which are warnings too.
	RecordScaledDown
	// RecordReported indexes violations that Report must not repeat.
	RecordReported
)

// Collector applies ratcheting and a [Limiter] to violations before their errors are built. A rule visits an object
// once for each phase, calls Accept for each violation, and calls Add if that returns true.
type Collector struct {
	Limiter Limiter
	Phase   Phase

	old, scaledDown, reported Index
	// note is the prefix for the violation that was last accepted, or empty if that one is new.
	note                   string
	errs, warnings, advice field.ErrorList
}

// NeedsHashes reports whether Accept reads valueHash. It does not when there is nothing to compare with, as on a create.
func (c *Collector) NeedsHashes() bool {
	return c.Phase != Report || c.old.size+c.scaledDown.size+c.reported.size > 0
}

// Accept visits a violation, and reports whether to build its error. fieldName and valueHash identify the violation
// across revisions of an object, so neither may depend on a list index.
func (c *Collector) Accept(reason, fieldName string, valueHash uint64) bool {
	return c.AcceptGraded(reason, fieldName, valueHash, false)
}

// AcceptGraded is Accept for a violation that has degrees. If isWorse, it is an error although the old object has it.
func (c *Collector) AcceptGraded(reason, fieldName string, valueHash uint64, isWorse bool) bool {
	c.note = ""
	if !c.NeedsHashes() {
		return c.Limiter.Allow(reason, false)
	}
	hash := Hash(struct {
		reason, fieldName string
		valueHash         uint64
	}{reason, fieldName, valueHash})
	switch {
	case c.Phase == RecordOld:
		c.old.Add(hash)
	case c.Phase == RecordScaledDown:
		c.scaledDown.Add(hash)
	case c.Phase == RecordReported:
		c.reported.Add(hash)
	case c.reported.Count(hash) == 0:
		if !isWorse && c.old.Count(hash) > 0 {
			c.note = oldNote
		} else if c.scaledDown.Count(hash) > 0 {
			c.note = scaledDownNote
		}
		return c.Limiter.Allow(reason, c.note != "")
	}
	return false
}

// Add appends the error of the violation that was last accepted.
func (c *Collector) Add(err *field.Error) {
	if c.note == "" {
		c.errs = append(c.errs, err)
	} else {
		c.warnings = append(c.warnings, prependNote(err, c.note))
	}
}

// AcceptAdvice visits a finding that is always a warning, and reports whether to build it for AddAdvice.
func (c *Collector) AcceptAdvice(reason string) bool {
	return c.Phase == Report && c.Limiter.Allow(reason, true)
}

// AddAdvice appends a warning, which will follow those for violations.
func (c *Collector) AddAdvice(advice *field.Error) { c.advice = append(c.advice, advice) }

// Finish releases the indexes and returns the findings. formatPath gives the path of the limiter's summaries, and is
// called only if there are any.
func (c *Collector) Finish(formatPath func() string) (errs, warnings field.ErrorList) {
	c.old.Release()
	c.scaledDown.Release()
	c.reported.Release()
	c.warnings = append(c.warnings, c.advice...)
	for _, each := range c.Limiter.counts {
		if each.count > c.Limiter.Max {
			return c.Limiter.AppendSummaries(c.errs, c.warnings, formatPath())
		}
	}
	return c.errs, c.warnings
}
