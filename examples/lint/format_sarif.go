package main

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

const projectURL = "https://github.com/kubevet/kubevet"

// These types are the subset of SARIF 2.1.0 that lint writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		ColumnKind  string            `json:"columnKind"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID      string `json:"id"`
		HelpURI string `json:"helpUri"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool          `json:"executionSuccessful"`
		Notifications       []sarifResult `json:"toolExecutionNotifications,omitempty"`
	}
	// sarifResult without a RuleID is also a notification.
	sarifResult struct {
		RuleID  string `json:"ruleId,omitempty"`
		Level   string `json:"level"`
		Message struct {
			Text string `json:"text"`
		} `json:"message"`
		Locations []sarifLocation `json:"locations,omitempty"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitzero"`
	}
)

// sarifFormatter collects one run, with a SARIF rule for each reason code that occurs.
type sarifFormatter struct {
	streams
	rules                  []sarifRule
	results, notifications []sarifResult
}

func (s *sarifFormatter) writeFinding(m *manifest, f finding) {
	result := newSARIFResult(f.getSeverity(), formatObjectName(m)+": "+formatMessage(m, f), m.file, f.position)
	result.RuleID = f.Error.Origin
	s.results = append(s.results, result)
	if rule := (sarifRule{result.RuleID, projectURL + "/blob/main/docs/reasons.md"}); !slices.Contains(s.rules, rule) {
		s.rules = append(s.rules, rule)
	}
}

func (s *sarifFormatter) writeDiagnostic(d diagnostic) {
	s.streams.writeDiagnostic(d)
	s.notifications = append(s.notifications, newSARIFResult(d.severity, d.String(), d.file, position{line: d.line}))
}

func (s *sarifFormatter) finish(string) error {
	hasFailed := slices.ContainsFunc(s.notifications, func(n sarifResult) bool { return n.Level == severityError })
	run := sarifRun{Invocations: []sarifInvocation{{!hasFailed, s.notifications}}, ColumnKind: "unicodeCodePoints", Results: s.results}
	run.Tool.Driver = sarifDriver{"kubevet", projectURL, s.rules}
	log := sarifLog{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []sarifRun{run}}
	return json.MarshalEncode(jsontext.NewEncoder(s.stdout, jsontext.AllowInvalidUTF8(true)), log)
}

func newSARIFResult(level, message, file string, p position) sarifResult {
	result := sarifResult{Level: level}
	result.Message.Text = escapeSARIFMessage(message)
	if file != "" {
		var location sarifLocation
		location.PhysicalLocation.ArtifactLocation.URI = formatFileURI(file)
		location.PhysicalLocation.Region = sarifRegion{p.line, p.column}
		result.Locations = []sarifLocation{location}
	}
	return result
}

var (
	sarifPlaceholderEscaper = strings.NewReplacer("{", "{{", "}", "}}")
	sarifLinkEscaper        = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// escapeSARIFMessage keeps message from being read as a placeholder or an embedded link (SARIF 3.11.5 and 3.11.6).
// Field paths contain brackets, so those are escaped only if the message could hold a link.
func escapeSARIFMessage(message string) string {
	if strings.Contains(message, "](") {
		message = sarifLinkEscaper.Replace(message)
	}
	return sarifPlaceholderEscaper.Replace(message)
}

func formatFileURI(file string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(file))}
	if filepath.IsAbs(file) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
