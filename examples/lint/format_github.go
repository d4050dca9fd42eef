package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kubevet/kubevet/internal/text"
)

// githubFormatter writes GitHub Actions workflow commands. The runner looks for commands in standard error too, so
// diagnostics, which contain users' text, also become escaped commands.
type githubFormatter struct{ textFormatter }

var (
	githubMessageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubPropertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

func (g githubFormatter) writeFinding(m *manifest, f finding) {
	// The job log shows only the message, so it repeats the location.
	g.writeCommand(f.getSeverity(), "kubevet "+f.Error.Origin, m.file, f.position,
		formatLocation(m, f)+": "+formatObjectName(m)+": "+formatMessage(m, f))
}

func (g githubFormatter) writeDiagnostic(d diagnostic) {
	g.writeCommand(d.severity, "kubevet", d.file, position{line: d.line}, d.String())
}

func (g githubFormatter) writeCommand(severity, title, file string, p position, message string) {
	properties := "title=" + githubPropertyEscaper.Replace(title)
	if file != "" && file != stdinName {
		properties += ",file=" + githubPropertyEscaper.Replace(text.Line(filepath.ToSlash(filepath.Clean(file)), maxLineBytes))
		if p.line > 0 {
			properties += ",line=" + strconv.Itoa(p.line)
		}
		if p.column > 0 {
			properties += ",col=" + strconv.Itoa(p.column)
		}
	}
	_, _ = fmt.Fprintf(g.stdout, "::%s %s::%s\n", severity, properties, githubMessageEscaper.Replace(message))
}
