// Package controlplane runs a real Kubernetes control plane on loopback, for tests. It never uses an existing cluster.
//
// docs/architecture.md#tests says where the binaries come from.
//
// # Differences from a cluster
//
// There is no kubelet, network or metrics server. A test creates its own Nodes and sets the status of its pods, the API
// server reaches a webhook by URL and not through a Service, and an autoscaler only enforces its minimum and maximum.
// So that this works, the node lifecycle controller and the admission plugins ServiceAccount and TaintNodesByCondition
// are off. Autoscalers sync every 2 seconds instead of 15.
//
// As in a cluster, RBAC and API Priority and Fairness are on, and each controller has its own service account.
package controlplane

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const (
	loopback = "127.0.0.1"

	// waitTimeout bounds each wait. It is long because CI machines are shared.
	waitTimeout = 3 * time.Minute
)

// Options chooses what runs beside etcd and the API server.
type Options struct {
	// Controllers starts kube-controller-manager, with a service account for each controller as in a real cluster.
	Controllers bool
	// Scheduler starts kube-scheduler.
	Scheduler bool
	// OnlyControllers limits kube-controller-manager to the named controllers, which saves CPU. Empty means all.
	OnlyControllers []string
	// APIServerFlags each have the form --name=value, and replace the default of that name.
	APIServerFlags []string
}

// ControlPlane is a running control plane, with RBAC on.
type ControlPlane struct {
	// Config is the administrator's client configuration.
	Config *rest.Config
	// Kubeconfig is the path of the administrator's kubeconfig file.
	Kubeconfig string
	// Environment runs etcd and the API server. Its AddUser method makes other users.
	Environment *envtest.Environment

	binaries   string
	dir        string
	components []*component
}

// Start returns once every component is ready. The caller must call Stop. It never uses an existing cluster.
func Start(options Options) (*ControlPlane, error) {
	binaries, err := findBinaries(options.listPrograms())
	if err != nil {
		return nil, err
	}
	environment, err := newEnvironment(binaries, options.APIServerFlags)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "kubevet-controlplane-")
	if err != nil {
		return nil, err
	}
	controlPlane := &ControlPlane{
		Kubeconfig:  filepath.Join(dir, "kubeconfig"),
		Environment: environment,
		binaries:    binaries,
		dir:         dir,
	}
	if err := controlPlane.start(options); err != nil {
		return nil, errors.Join(err, controlPlane.Stop())
	}
	return controlPlane, nil
}

// Stop terminates every process and removes their files.
func (p *ControlPlane) Stop() error {
	for _, c := range p.components {
		c.stop()
	}
	return errors.Join(p.Environment.Stop(), os.RemoveAll(p.dir))
}

func (o Options) listPrograms() []string {
	programs := []string{etcd, apiServer, kubectl}
	if o.Controllers {
		programs = append(programs, controllerManager)
	}
	if o.Scheduler {
		programs = append(programs, scheduler)
	}
	return programs
}

func newEnvironment(binaries string, flags []string) (*envtest.Environment, error) {
	server := &envtest.APIServer{Path: filepath.Join(binaries, apiServer)}
	args := server.Configure().
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none"). // The reconciler rejects a loopback address.
		Set("disable-admission-plugins", "ServiceAccount,TaintNodesByCondition")
	for _, flag := range flags {
		name, value, found := strings.Cut(flag, "=")
		if !found || !strings.HasPrefix(name, "--") {
			return nil, fmt.Errorf("API server flag %q must have the form --name=value", flag)
		}
		args.Set(strings.TrimPrefix(name, "--"), value)
	}
	return &envtest.Environment{
		ControlPlane: envtest.ControlPlane{
			APIServer:   server,
			Etcd:        &envtest.Etcd{Path: filepath.Join(binaries, etcd)},
			KubectlPath: filepath.Join(binaries, kubectl),
		},
		UseExistingCluster:       new(false), // Left nil, USE_EXISTING_CLUSTER would decide.
		ControlPlaneStartTimeout: waitTimeout,
		ControlPlaneStopTimeout:  waitTimeout,
	}, nil
}

func (p *ControlPlane) start(options Options) error {
	if err := p.startAPIServer(); err != nil {
		return err
	}
	if options.Controllers {
		if err := p.startControllers(options.OnlyControllers); err != nil {
			return err
		}
	}
	if options.Scheduler {
		return p.startScheduler()
	}
	return nil
}

func (p *ControlPlane) startAPIServer() error {
	log, err := p.createLog(apiServer)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // The process has its own descriptor.
	p.Environment.ControlPlane.APIServer.Err = log
	if p.Config, err = p.Environment.Start(); err != nil {
		return appendLogTail(err, log.Name())
	}
	return os.WriteFile(p.Kubeconfig, p.Environment.KubeConfig, 0o600)
}
