package main

import (
	"cmp"
	"fmt"

	"github.com/kubevet/kubevet/internal/text"
)

type textFormatter struct{ streams }

func (t textFormatter) writeFinding(m *manifest, f finding) {
	_, _ = fmt.Fprintf(t.stdout, "%s: %s: %s: %s\n", formatLocation(m, f), formatObjectName(m), f.getSeverity(), formatMessage(m, f))
}

func (t textFormatter) finish(summary string) error {
	if summary != "" {
		_, _ = fmt.Fprintln(t.stdout, summary)
	}
	return nil
}

func formatLocation(m *manifest, f finding) string {
	return fmt.Sprintf("%s:%d:%d", text.Line(m.file, maxLineBytes), f.line, f.column)
}

func formatObjectName(m *manifest) string {
	name := cmp.Or(text.Short(m.result.Name), "(no name)")
	if m.result.Namespace != "" {
		name = text.Short(m.result.Namespace) + "/" + name
	}
	return text.Line(m.id.kind.Kind+" "+name, maxLineBytes)
}

func formatMessage(m *manifest, f finding) string {
	if m.helmTemplate == "" {
		return f.String()
	}
	return f.String() + " (source: " + text.Line(m.helmTemplate, maxLineBytes) + ")"
}
