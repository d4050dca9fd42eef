// Command operator enforces a kubevet policy in a cluster. It serves the validating and the mutating webhook, audits
// the objects that are already stored, and prints what it needs to be installed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/kubevet/kubevet/examples/operator/internal/install"
)

const usage = `Usage: operator COMMAND -policy FILE [FLAG...]

  serve         serve the webhooks and run the audit
  manifest      print the RBAC, FlowSchema, ConfigMap, Service, Deployment and PodDisruptionBudget
  rbac          print only the ServiceAccount and the permissions that the policy needs
  flowschema    print only the FlowSchema
  registration  print the webhook configurations

Only serve needs a cluster. "operator COMMAND -h" lists a command's flags.
`

// A command declares its own flags, and returns the action to run once they are parsed.
type command func(*flag.FlagSet) action

type action func(ctx context.Context, in *install.Installation, stdout io.Writer) error

var commands = map[string]command{
	"serve": newServeCommand, "manifest": newManifestCommand, "rbac": newRBACCommand, "flowschema": newFlowSchemaCommand,
	"registration": newRegistrationCommand,
}

func main() {
	os.Exit(run(ctrl.SetupSignalHandler(), os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit code: 1 for a failure, and 2 for bad usage.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	if len(args) == 0 || commands[args[0]] == nil {
		_, _ = io.WriteString(stderr, usage)
		return 2
	}
	flags := flag.NewFlagSet("operator "+args[0], flag.ContinueOnError)
	flags.SetOutput(stderr)
	var settings install.Installation
	flags.StringVar(&settings.PolicyPath, "policy", "", "the policy `file` (required)")
	flags.StringVar(&settings.AlternatePath, "alternate-policy", "", "during a policy change, the other policy `file`, whose valid writes are admitted too")
	flags.StringVar(&settings.Namespace, "namespace", "kubevet-system", "the operator's own `namespace`, which admission exempts")
	flags.BoolVar(&settings.Audit, "audit", true, "report existing violations, which requires permission to list and watch every covered kind")
	runAction := commands[args[0]](flags)
	fail := func(code int, err error) int {
		_, _ = fmt.Fprintf(stderr, "%s: %v\n", flags.Name(), err)
		return code
	}

	switch err := flags.Parse(args[1:]); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case flags.NArg() > 0:
		return fail(2, fmt.Errorf("unexpected argument %q", flags.Arg(0)))
	case settings.PolicyPath == "":
		return fail(2, errors.New("-policy is required"))
	}
	in, err := settings.Load()
	if err != nil {
		return fail(1, err)
	}
	if err := runAction(ctx, in, stdout); err != nil {
		return fail(1, err)
	}
	return 0
}
