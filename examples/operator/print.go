package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kubevet/kubevet/examples/operator/internal/install"
)

func newRBACCommand(*flag.FlagSet) action {
	return newPrintAction(func(in *install.Installation) ([]runtime.Object, error) { return in.BuildRBAC(), nil })
}

func newFlowSchemaCommand(*flag.FlagSet) action {
	return newPrintAction(func(in *install.Installation) ([]runtime.Object, error) {
		return []runtime.Object{in.BuildFlowSchema()}, nil
	})
}

func newManifestCommand(flags *flag.FlagSet) action {
	image := flags.String("image", "", "the `image` whose entry point is this program (required)")
	metrics := flags.Bool("metrics", false, "serve metrics on port 8080 of each pod, over plain HTTP")
	return newPrintAction(func(in *install.Installation) ([]runtime.Object, error) {
		if *image == "" {
			return nil, errors.New("-image is required")
		}
		return slices.Concat(in.BuildRBAC(), []runtime.Object{in.BuildFlowSchema()}, in.BuildWorkload(*image, *metrics)), nil
	})
}

func newRegistrationCommand(flags *flag.FlagSet) action {
	var options install.RegistrationOptions
	caPath := flags.String("ca-file", "", "the PEM `file` of the CA that signed the serving certificate")
	flags.StringVar(&options.Certificate, "cert-manager-certificate", "",
		"the `name` of the Certificate whose CA cert-manager injects")
	flags.StringVar(&options.URL, "url", "", "the https `URL` of an operator outside the cluster (default: its Service)")
	flags.Func("exempt-namespaces", "more `namespaces` that admission exempts, separated by commas", func(list string) error {
		options.ExemptNamespaces = append(options.ExemptNamespaces, strings.Split(list, ",")...)
		return nil
	})
	return newPrintAction(func(in *install.Installation) (_ []runtime.Object, err error) {
		if *caPath == "" && options.Certificate == "" {
			return nil, errors.New("give -ca-file, -cert-manager-certificate or both, so that the API server can trust the webhook")
		}
		if *caPath != "" {
			if options.CABundle, err = os.ReadFile(*caPath); err != nil {
				return nil, fmt.Errorf("reading the CA certificate: %w", err)
			}
		}
		return in.BuildRegistration(options)
	})
}

func newPrintAction(buildObjects func(*install.Installation) ([]runtime.Object, error)) action {
	return func(_ context.Context, in *install.Installation, stdout io.Writer) error {
		// Only serve waits for the file to appear.
		if in.AlternatePath != "" && in.Alternate == nil {
			return fmt.Errorf("-alternate-policy: %s does not exist", in.AlternatePath)
		}
		objects, err := buildObjects(in)
		if err != nil {
			return err
		}
		return install.Write(stdout, objects)
	}
}
