package main

import (
	"encoding/json"

	"github.com/kubevet/kubevet/internal/text"
)

// jsonFormatter writes one finding per line.
type jsonFormatter struct{ streams }

type jsonFinding struct {
	File      string `json:"file"`
	Document  int    `json:"document"`
	Line      int    `json:"line"`
	Column    int    `json:"column"`
	Source    string `json:"source"`
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Severity  string `json:"severity"`
	Rule      string `json:"rule"`
	Reason    string `json:"reason"`
	Field     string `json:"field"`
	Message   string `json:"message"`
}

func (j jsonFormatter) writeFinding(m *manifest, f finding) {
	encoder := json.NewEncoder(j.stdout)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(jsonFinding{
		File: m.file, Document: m.document, Line: f.line, Column: f.column, Source: m.helmTemplate,
		Group: m.id.kind.Group, Kind: m.id.kind.Kind, Namespace: text.Short(m.result.Namespace), Name: text.Short(m.result.Name),
		Severity: f.getSeverity(), Rule: f.Rule, Reason: f.Error.Origin, Field: f.Error.Field, Message: f.Error.ErrorBody(),
	})
}

func (jsonFormatter) finish(string) error { return nil }
