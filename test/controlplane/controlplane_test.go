package controlplane

import (
	"context"
	"errors"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const node = `
apiVersion: v1
kind: Node
metadata: {name: only}
status: {allocatable: {pods: "10"}, capacity: {pods: "10"}}
`

func TestControlPlane(t *testing.T) {
	// If Start honored USE_EXISTING_CLUSTER, it would fail on the missing KUBECONFIG.
	t.Setenv("USE_EXISTING_CLUSTER", "true")
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "absent"))
	controlPlane, err := Start(Options{Controllers: true, Scheduler: true, APIServerFlags: []string{"--runtime-config=batch/v1=false"}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := controlPlane.Stop(); err != nil {
			t.Error(err)
		}
		if _, err := os.Stat(controlPlane.Kubeconfig); err == nil {
			t.Error("Stop left the administrator's kubeconfig behind")
		}
	})
	run := func(t *testing.T, stdin string, args ...string) string {
		t.Helper()
		stdout, _, err := controlPlane.Kubectl(stdin, args...)
		if err != nil {
			t.Fatal(err)
		}
		return stdout
	}

	t.Run("listens on loopback", func(t *testing.T) {
		server, err := url.Parse(controlPlane.Config.Host)
		if err != nil {
			t.Fatal(err)
		}
		for _, address := range []*url.URL{server, controlPlane.Environment.ControlPlane.Etcd.URL} {
			if !net.ParseIP(address.Hostname()).IsLoopback() {
				t.Errorf("%s is not on loopback", address)
			}
		}
	})
	t.Run("passes flags to the API server", func(t *testing.T) {
		if versions := run(t, "", "api-versions"); strings.Contains(versions, "batch/v1") {
			t.Errorf("batch/v1 is served:\n%s", versions)
		}
	})
	t.Run("makes and schedules pods", func(t *testing.T) {
		run(t, node, "create", "-f", "-")
		run(t, "", "create", "deployment", "web", "--image=web")
		run(t, "", "wait", "deployment/web", "--for=jsonpath={.status.replicas}=1", "--timeout=2m")
		run(t, "", "wait", "pods", "--all", "--for=jsonpath={.spec.nodeName}=only", "--timeout=2m")
	})
	t.Run("enforces RBAC on an added user", func(t *testing.T) {
		user, err := controlPlane.Environment.AddUser(envtest.User{Name: "visitor"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		content, err := user.KubeConfig()
		if err != nil {
			t.Fatal(err)
		}
		kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
		if err := os.WriteFile(kubeconfig, content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, _, err = controlPlane.Kubectl("", "--kubeconfig", kubeconfig, "get", "pods")
		expectError(t, err, `User "visitor" cannot list`)
	})
	t.Run("quotes the log of a component that exits", func(t *testing.T) {
		expectError(t, controlPlane.run(scheduler, []string{"--no-such-flag"}, reportNotReady), "it exited", "unknown flag: --no-such-flag")
	})
}

func reportNotReady(context.Context) error { return errors.New("not ready") }

func TestMalformedFlag(t *testing.T) {
	_, err := newEnvironment("", []string{"profiling"})
	expectError(t, err, `"profiling" must have the form --name=value`)
}
