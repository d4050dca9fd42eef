// Command lint checks Kubernetes manifests against a kubevet policy.
//
//	lint [-policy FILE] [-namespace NS] [-baseline FILE|DIR] [-exclude GLOB] [-fail-on error|warning]
//	     [-output text|json|github|sarif] FILE|DIR|- ...
//	lint -infer-kinds [-exclude GLOB] FILE|DIR|- ...
//
// It exits with 1 if a finding reaches the -fail-on severity, and with 2 for bad usage, no input, a policy or
// document that it cannot read, or a customKinds entry that contradicts its CRD.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/validate"
)

const (
	exitClean = iota
	exitErrors
	exitUsageOrReadError
)

const (
	// softMemoryLimitBytes keeps the garbage collector from doubling a large heap.
	softMemoryLimitBytes = 896 << 20
	// heapBallastBytes raises the heap size at which collection starts, because parsing produces mostly short-lived
	// garbage. The ballast is never written, so it takes no physical memory.
	heapBallastBytes = 32 << 20
)

func main() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimitBytes)
	}
	ballast := make([]byte, heapBallastBytes)
	exitCode := run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	runtime.KeepAlive(ballast)
	os.Exit(exitCode)
}

func run(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	opts, err := parseArgs(args, stderr)
	if errors.Is(err, flag.ErrHelp) {
		return exitClean
	}
	r := newReport(opts, stdout, stderr)
	if err == nil && opts.infersKinds {
		err = inferKinds(opts, stdin, r)
	} else if err == nil {
		err = lint(opts, stdin, r)
	}
	return r.finish(err)
}

func lint(opts options, stdin io.Reader, r *report) error {
	policy, err := loadPolicy(opts.policyFile)
	if err != nil {
		return fmt.Errorf("%s: %w", opts.policyFile, err)
	}
	c, err := newChecker(policy, opts.namespace)
	if err != nil {
		return err
	}
	for _, d := range c.validator.Diagnostics() {
		r.formatter.writeDiagnostic(diagnostic{origin{file: opts.policyFile}, severityWarning, d.Field + ": " + d.Detail})
	}
	baseline := c.reader.readManifests(readBaselineFiles(opts, stdin))
	for _, old := range baseline {
		if isFileError := old.err != nil && old.line == 0; isFileError {
			return fmt.Errorf("-baseline %s: %w", old.file, old.err)
		} else if old.err != nil {
			// A change that repairs an invalid document must be able to pass.
			r.formatter.writeDiagnostic(diagnostic{old.origin, severityWarning, "ignored in the baseline: " + old.err.Error()})
		}
	}
	manifests := c.reader.readManifests(readInputFiles(opts, stdin))
	if len(manifests) == 0 {
		return errors.New("no input: found no Kubernetes object")
	}
	c.checkManifests(manifests, baseline)
	verifyKinds(policy, manifests)
	locateFindings(manifests)
	for _, m := range manifests {
		r.addManifest(m)
	}
	return nil
}

func loadPolicy(name string) (validate.Policy, error) {
	if name == "" {
		return validate.Policy{Rules: []validate.Rule{{
			Name: "default", ControlPlane: &validate.ControlPlane{}, AntiAffinity: &affinity.Rule{}, CRDShadow: &validate.CRDShadow{},
		}}}, nil
	}
	data, err := readFile(name, validate.MaxPolicyBytes)
	if err != nil {
		return validate.Policy{}, err
	}
	return validate.ParsePolicy(data)
}
