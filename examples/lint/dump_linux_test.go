package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"sigs.k8s.io/yaml"
)

const dumpObjectCount = 50_000

// BenchmarkClusterDump pipes a List, formatted as `kubectl get -A` prints it, into the built command, and reports the
// peak resident memory of that process. Every object has a finding, so every object is also parsed for positions.
func BenchmarkClusterDump(b *testing.B) {
	binary := filepath.Join(b.TempDir(), "lint")
	if output, err := exec.Command("go", "build", "-o", binary, ".").CombinedOutput(); err != nil {
		b.Fatalf("go build: %v\n%s", err, output)
	}
	for format, dump := range newDumpTemplates(b) {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				var stdout bytes.Buffer
				cmd := exec.Command(binary, "-")
				cmd.Stdout, cmd.Stderr = &stdout, os.Stderr
				stdin, err := cmd.StdinPipe()
				if err = errors.Join(err, cmd.Start()); err != nil {
					b.Fatal(err)
				}
				byteCount, writeErr := dump.write(stdin)
				err = errors.Join(writeErr, stdin.Close(), cmd.Wait())
				if summary := fmt.Sprintf("\n%d errors and 0 warnings in %[1]d objects\n", dumpObjectCount); !strings.HasSuffix(stdout.String(), summary) {
					b.Fatalf("the output does not end with %q: %v", summary, err)
				}
				b.ReportMetric(float64(byteCount>>20), "input-MiB")
				b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss>>10), "peak-MiB")
				b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
			}
		})
	}
}

type dumpTemplate struct{ header, item, separator, footer string }

func newDumpTemplates(b *testing.B) map[string]dumpTemplate {
	text, readErr := os.ReadFile("testdata/stored-deployment.yaml")
	compact, convertErr := yaml.YAMLToJSON(text)
	yamlItem, yamlErr := yaml.JSONToYAML([]byte("[" + string(compact) + "]"))
	jsonItem, jsonErr := json.MarshalIndent(json.RawMessage(compact), "        ", "    ")
	if err := errors.Join(readErr, convertErr, yamlErr, jsonErr); err != nil {
		b.Fatal(err)
	}
	return map[string]dumpTemplate{
		"yaml": {"apiVersion: v1\nitems:\n", string(yamlItem), "", "kind: List\n"},
		"json": {"{\n    \"apiVersion\": \"v1\",\n    \"items\": [\n", "        " + string(jsonItem), ",\n", "\n    ],\n    \"kind\": \"List\"\n}\n"},
	}
}

func (d dumpTemplate) write(w io.Writer) (byteCount int, err error) {
	buffered := bufio.NewWriter(w)
	for i, prefix := 0, d.header; i < dumpObjectCount; i, prefix = i+1, d.separator {
		written, _ := buffered.WriteString(prefix + strings.ReplaceAll(d.item, "APP_NAME", fmt.Sprint("app-", i)))
		byteCount += written
	}
	written, _ := buffered.WriteString(d.footer)
	return byteCount + written, buffered.Flush()
}
