package e2e

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// replica is one process of an operator.
type replica struct {
	cmd                               *exec.Cmd
	exited                            chan error
	webhook, health, metrics, logFile string
	// mayLackPermissions is set by a test that withholds one.
	mayLackPermissions bool
}

func (s *scenario) startReplica(flags ...string) *replica {
	s.Helper()
	r := s.newReplica()
	s.launchReplica(r, slices.Concat([]string{"serve", "-metrics-address=" + r.metrics}, s.operator.flags, flags))
	return r
}

func (s *scenario) newReplica() *replica {
	s.Helper()
	r := &replica{exited: make(chan error, 1), logFile: filepath.Join(s.dir, newUniqueName("log"))}
	var listeners []net.Listener
	for _, address := range []*string{&r.webhook, &r.health, &r.metrics} {
		listener, err := net.Listen("tcp", loopback+":0")
		s.requireNoError(err)
		*address, listeners = listener.Addr().String(), append(listeners, listener)
	}
	for _, listener := range listeners {
		s.requireNoError(listener.Close())
	}
	return r
}

// launchReplica returns once the replica is ready.
func (s *scenario) launchReplica(r *replica, args []string) {
	s.Helper()
	r.cmd = exec.Command(filepath.Join(workDir, "operator"), append(args,
		"-kubeconfig="+s.operator.kubeconfig, "-cert-dir="+workDir, "-webhook-address="+r.webhook, "-health-address="+r.health)...)
	log, err := os.Create(r.logFile)
	s.requireNoError(err)
	r.cmd.Stderr = log
	s.requireNoError(errors.Join(r.cmd.Start(), log.Close()))
	go func() { r.exited <- r.cmd.Wait() }()
	s.operator.replicas = append(s.operator.replicas, r)
	s.waitUntil(func() error {
		if len(r.exited) > 0 {
			s.Fatal("the operator exited")
		}
		_, readyErr := getHTTP(r.health + "/readyz")
		_, healthErr := getHTTP(r.health + "/healthz")
		return errors.Join(readyErr, healthErr)
	})
}

func (s *scenario) readLog(r *replica) string {
	s.Helper()
	log, err := os.ReadFile(r.logFile)
	s.requireNoError(err)
	return string(log)
}

// stopReplica ends a replica, and checks that it left cleanly and never lacked a permission.
func (s *scenario) stopReplica(r *replica) {
	s.Helper()
	s.operator.replicas = slices.DeleteFunc(s.operator.replicas, func(other *replica) bool { return other == r })
	if err := errors.Join(r.cmd.Process.Signal(syscall.SIGTERM), <-r.exited); err != nil {
		s.Errorf("stopping the operator: %v", err)
	}
	log := s.readLog(r)
	if strings.Contains(log, "is forbidden: User") && !r.mayLackPermissions {
		s.Error("the operator lacked a permission")
	}
	if s.Failed() {
		s.Logf("the operator's log:\n%s", log)
	}
}

func getHTTP(address string) (string, error) {
	response, err := (&http.Client{Timeout: waitTimeout}).Get("http://" + address)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", address, response.Status, body)
	}
	return string(body), errors.Join(err, response.Body.Close())
}
