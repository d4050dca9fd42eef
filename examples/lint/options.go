package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

const usage = `usage: lint [-policy FILE] [-namespace NS] [-baseline FILE|DIR] [-exclude GLOB] [-fail-on error|warning]
            [-output text|json|github|sarif] FILE|DIR|- ...
       lint -infer-kinds [-exclude GLOB] FILE|DIR|- ...`

type options struct {
	policyFile, namespace, output, failOn string
	inputs, baselines                     []string
	excludes                              excludePatterns
	infersKinds                           bool
}

// errEmptyPath keeps an unset variable in a script from silently selecting a default.
var errEmptyPath = errors.New("name a file, or omit the flag")

func newFlagSet(opts *options) *flag.FlagSet {
	flags := flag.NewFlagSet("lint", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Func("policy", "the policy `file` (default: controlPlane, antiAffinity and crdShadow)", func(path string) error {
		switch {
		case path == "":
			return errEmptyPath
		case opts.policyFile != "":
			return errors.New("-policy may be given only once; put all rules in one file")
		}
		opts.policyFile = path
		return nil
	})
	flags.Func("baseline", "a file or directory `path` with the old objects, whose violations only warn (repeatable)", func(path string) error {
		if path == "" {
			return errEmptyPath
		}
		opts.baselines = append(opts.baselines, path)
		return nil
	})
	flags.Func("exclude", "skip the files and directories that match `glob` (repeatable)", opts.excludes.add)
	flags.StringVar(&opts.namespace, "namespace", "", "the `namespace` of manifests that name none")
	flags.StringVar(&opts.output, "output", "text", "the output `format`: text, json, github or sarif")
	flags.StringVar(&opts.failOn, "fail-on", severityError, "the lowest `severity` that gives exit code 1: error or warning")
	flags.BoolVar(&opts.infersKinds, "infer-kinds", false, "check nothing, and print customKinds entries for the CRDs among the inputs")
	return flags
}

// parseArgs prints the usage whenever it returns an error. The options then only select text output, for that error.
func parseArgs(args []string, stderr io.Writer) (opts options, err error) {
	flags := newFlagSet(&opts)
	switch opts.inputs, err = parseInterspersed(flags, args); {
	case err != nil:
	case formatters[opts.output] == nil:
		err = fmt.Errorf("-output must be text, json, github or sarif, not %q", opts.output)
	case opts.failOn != severityError && opts.failOn != severityWarning:
		err = fmt.Errorf("-fail-on must be error or warning, not %q", opts.failOn)
	case opts.namespace != "" && len(validation.IsDNS1123Label(opts.namespace)) > 0:
		err = fmt.Errorf("-namespace %q is not a valid namespace name", opts.namespace)
	case opts.infersKinds && (opts.policyFile != "" || len(opts.baselines) > 0 || opts.output != "text"):
		err = errors.New("-infer-kinds prints YAML and checks nothing; omit -policy, -baseline and -output")
	case len(opts.inputs) == 0:
		err = errors.New("no input: name files or directories, or - for standard input")
	case slices.Contains(opts.inputs, stdinName) && slices.Contains(opts.baselines, stdinName):
		err = errors.New("standard input cannot be both an input and the -baseline")
	default:
		return opts, nil
	}
	_, _ = fmt.Fprintln(stderr, usage)
	flags.SetOutput(stderr)
	flags.PrintDefaults()
	return options{output: "text"}, err
}

// parseInterspersed accepts flags after file names too, as kubectl does, up to a "--". It returns the other arguments.
func parseInterspersed(flags *flag.FlagSet, args []string) ([]string, error) {
	var operands, literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for {
		if err := flags.Parse(args); err != nil || flags.NArg() == 0 {
			return append(operands, literal...), err
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}
