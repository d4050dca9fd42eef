package controlplane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// component is a process that envtest does not know how to run.
type component struct {
	process *os.Process
	exited  chan struct{}
}

// probe returns nil once a component has had a visible effect. Components serve no port, so they have no health endpoint.
type probe func(context.Context) error

func (p *ControlPlane) startControllers(only []string) error {
	core, err := corev1client.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	controllers := "*,-nodelifecycle" // That one would taint nodes that have no kubelet.
	if len(only) > 0 {
		controllers = "serviceaccount," + strings.Join(only, ",") // The probe watches that one.
	}
	flags := []string{
		"--use-service-account-credentials",
		"--horizontal-pod-autoscaler-sync-period=2s",
		"--controllers=" + controllers,
		"--service-account-private-key-file=" + filepath.Join(p.Environment.ControlPlane.APIServer.CertDir, "sa-signer.key"),
		"--flex-volume-plugin-dir=" + filepath.Join(p.dir, "flexvolume"), // The default is created under /usr.
	}
	return p.run(controllerManager, flags, func(ctx context.Context) error {
		_, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (p *ControlPlane) startScheduler() error {
	core, err := corev1client.NewForConfig(p.Config)
	if err != nil {
		return err
	}
	pods := core.Pods(metav1.NamespaceSystem)
	pod, err := pods.Create(context.Background(), &corev1.Pod{
		Name: "scheduler-probe",
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "probe", Image: "probe"}}},
	}, metav1.CreateOptions{})
	if err != nil {
		return fmt.Errorf("creating a pod for the scheduler to process: %w", err)
	}
	err = p.run(scheduler, nil, func(ctx context.Context) error {
		seen, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err == nil && len(seen.Status.Conditions) == 0 {
			return errors.New("it has not processed a pending pod")
		}
		return err
	})
	if err != nil {
		return err
	}
	return pods.Delete(context.Background(), pod.Name, metav1.DeleteOptions{})
}

func (p *ControlPlane) run(program string, flags []string, ready probe) error {
	log, err := p.createLog(program)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }() // The process has its own descriptor.
	common := []string{
		"--kubeconfig=" + p.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	}
	cmd := exec.Command(filepath.Join(p.binaries, program), slices.Concat(common, flags)...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", program, err)
	}
	c := &component{process: cmd.Process, exited: make(chan struct{})}
	p.components = append(p.components, c)
	go func() {
		_ = cmd.Wait() // Any exit before Stop is a failure, and the log says why.
		close(c.exited)
	}()
	if err := c.waitUntilReady(ready); err != nil {
		return appendLogTail(fmt.Errorf("starting %s: %w", program, err), log.Name())
	}
	return nil
}

func (c *component) waitUntilReady(ready probe) error {
	var notReady error
	err := wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, waitTimeout, true,
		func(ctx context.Context) (bool, error) {
			select {
			case <-c.exited:
				return false, errors.New("it exited")
			default:
				notReady = ready(ctx)
				return notReady == nil, nil
			}
		})
	if wait.Interrupted(err) {
		return fmt.Errorf("not ready after %v: %w", waitTimeout, notReady)
	}
	return err
}

func (c *component) stop() {
	_ = c.process.Kill() // It holds no state, and may have exited already.
	<-c.exited
}

func (p *ControlPlane) createLog(program string) (*os.File, error) {
	return os.Create(filepath.Join(p.dir, program+".log"))
}

// appendLogTail adds the end of a log to err, because Stop removes the file.
func appendLogTail(err error, path string) error {
	const tailLineCount = 15
	log, readErr := os.ReadFile(path)
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	lines := strings.Split(strings.TrimSpace(string(log)), "\n")
	return fmt.Errorf("%w\n%s ends:\n%s", err, filepath.Base(path), strings.Join(lines[max(0, len(lines)-tailLineCount):], "\n"))
}
