package text

import "bytes"

// RenderFirst is the advice for what looks like a Helm template.
const RenderFirst = "if this is a template, render it first"

var hints = []struct{ pattern, advice string }{
	{"{{", RenderFirst},
	{"```", "remove the Markdown fence"},
	{"\t", "indent with spaces, not tabs"},
	{"\u00a0", "replace the no-break space"},
	{"\ufeff", "remove the byte order mark, which may only start a file"},
	{"// ", "start a comment with #, not //"},
}

// SyntaxHint looks for a common cause of YAML syntax errors in line lineNumber of data, counted from 1, and in the
// previous line. It returns "; " and the advice, or "". It never quotes the line, which may contain a secret.
func SyntaxHint(data []byte, lineNumber int) (hint string) {
	for line := range bytes.Lines(data) {
		if lineNumber--; lineNumber != 0 && lineNumber != 1 {
			continue
		}
		for _, h := range hints {
			if bytes.Contains(line, []byte(h.pattern)) {
				hint = "; " + h.advice
				break
			}
		}
	}
	return hint
}
