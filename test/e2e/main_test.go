// Package e2e tests the operator's binary against a real API server and controller manager, with the real kubectl.
//
// The tests share one control plane and its webhook registration, so they run one at a time.
package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/cert"
	kcpv1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // Clusters still serve it.
	kcpv1beta2 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/test/controlplane"
)

const (
	loopback       = "127.0.0.1"
	operatorSource = "../../examples/operator"
)

var (
	cluster *controlplane.ControlPlane
	admin   client.Client
	// workDir holds the operator's binary, tls.crt and tls.key.
	workDir string
)

func TestMain(m *testing.M) {
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTests(m *testing.M) (err error) {
	log.SetLogger(logr.Discard())
	if workDir, err = os.MkdirTemp("", "kubevet-e2e-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(workDir)) }()
	if output, err := exec.Command("go", "build", "-C", operatorSource, "-o", filepath.Join(workDir, "operator")).CombinedOutput(); err != nil {
		return fmt.Errorf("building the operator: %w\n%s", err, output)
	}
	certificates, key, err := cert.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err := errors.Join(err,
		os.WriteFile(filepath.Join(workDir, "tls.crt"), certificates, 0o600), os.WriteFile(filepath.Join(workDir, "tls.key"), key, 0o600),
		apiextensionsv1.AddToScheme(scheme.Scheme), kcpv1beta1.AddToScheme(scheme.Scheme), kcpv1beta2.AddToScheme(scheme.Scheme),
	); err != nil {
		return err
	}

	if cluster, err = controlplane.Start(controlplane.Options{Controllers: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cluster.Stop()) }()
	if admin, err = client.New(cluster.Config, client.Options{}); err != nil {
		return err
	}
	m.Run()
	return nil
}
