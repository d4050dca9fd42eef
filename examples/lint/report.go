package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/kubevet/kubevet/internal/text"
	"github.com/kubevet/kubevet/validate"
)

const (
	maxLineBytes = 8 << 10

	severityError   = "error"
	severityWarning = "warning"
)

// formatter implements one -output format. It ignores write errors, which the bufio.Writer returns from Flush.
type formatter interface {
	writeFinding(m *manifest, f finding)
	writeDiagnostic(d diagnostic)
	// finish ends the output. summary is empty if the run failed before it checked anything.
	finish(summary string) error
}

// diagnostic is a message about the run or its input, as opposed to a finding.
type diagnostic struct {
	// origin is zero if the message is not about an input.
	origin
	severity, message string
}

func (d diagnostic) String() string { return text.Line(d.formatPrefix()+d.message, maxLineBytes) }

func (o origin) formatPrefix() string {
	switch {
	case o.file == "":
		return ""
	case o.line == 0:
		return o.file + ": "
	}
	return fmt.Sprintf("%s:%d: document %d: %s", o.file, o.line, o.document, o.item)
}

// streams are standard output and standard error.
type streams struct {
	stdout *bufio.Writer
	stderr io.Writer
}

func (s streams) writeDiagnostic(d diagnostic) {
	// Flushing keeps lines whole and in order when both streams go to one terminal.
	_ = s.stdout.Flush()
	_, _ = fmt.Fprintln(s.stderr, "lint:", d)
}

var formatters = map[string]func(streams) formatter{
	"text":   func(s streams) formatter { return textFormatter{s} },
	"json":   func(s streams) formatter { return jsonFormatter{s} },
	"github": func(s streams) formatter { return githubFormatter{textFormatter{s}} },
	"sarif":  func(s streams) formatter { return &sarifFormatter{streams: s} },
}

// report passes results to a formatter, and derives the exit code from them.
type report struct {
	streams                     streams
	formatter                   formatter
	failOnWarning, omitsSummary bool

	objectCount, errorCount, warningCount, newWarningCount, readErrorCount, policyErrorCount int
}

func newReport(opts options, stdout, stderr io.Writer) *report {
	s := streams{bufio.NewWriter(stdout), stderr}
	return &report{streams: s, formatter: formatters[opts.output](s), failOnWarning: opts.failOn == severityWarning, omitsSummary: opts.infersKinds}
}

func (f finding) getSeverity() string {
	if f.Severity == validate.SeverityDeny {
		return severityError
	}
	return severityWarning
}

func (r *report) addManifest(m *manifest) {
	if m.err != nil {
		r.readErrorCount++
		r.formatter.writeDiagnostic(diagnostic{m.origin, severityError, m.err.Error()})
	} else {
		r.objectCount++
	}
	for _, note := range m.notes {
		r.formatter.writeDiagnostic(diagnostic{m.origin, severityWarning, note})
	}
	for _, message := range m.policyErrors {
		r.policyErrorCount++
		r.formatter.writeDiagnostic(diagnostic{m.origin, severityError, message})
	}
	for _, f := range m.findings {
		if f.getSeverity() == severityError {
			r.errorCount++
		} else if r.warningCount++; !f.isExisting {
			r.newWarningCount++
		}
		r.formatter.writeFinding(m, f)
	}
}

func (r *report) formatSummary() string {
	summary := formatCount(r.errorCount, "error") + " and " + formatCount(r.warningCount, "warning") + " in " + formatCount(r.objectCount, "object")
	if r.readErrorCount > 0 {
		summary += "; " + strconv.Itoa(r.readErrorCount) + " could not be read"
	}
	if r.policyErrorCount > 0 {
		summary += "; " + formatCount(r.policyErrorCount, "error") + " in customKinds"
	}
	return summary
}

func formatCount(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// finish reports runErr, which ended the run early if it is not nil, and returns the exit code.
func (r *report) finish(runErr error) int {
	summary := ""
	if runErr != nil {
		for line := range strings.SplitSeq(runErr.Error(), "\n") {
			r.formatter.writeDiagnostic(diagnostic{severity: severityError, message: line})
		}
	} else if !r.omitsSummary {
		summary = r.formatSummary()
	}
	switch writeErr := errors.Join(r.formatter.finish(summary), r.streams.stdout.Flush()); {
	case writeErr != nil:
		r.streams.writeDiagnostic(diagnostic{message: writeErr.Error()})
		return exitUsageOrReadError
	case runErr != nil || r.readErrorCount+r.policyErrorCount > 0:
		return exitUsageOrReadError
	case r.errorCount > 0 || r.failOnWarning && r.newWarningCount > 0:
		return exitErrors
	}
	return exitClean
}
