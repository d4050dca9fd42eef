package controlplane

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// Version is the Kubernetes release that is installed when KUBEBUILDER_ASSETS is unset.
const Version = "1.34.3"

const (
	assetsVariable = "KUBEBUILDER_ASSETS"

	etcd              = "etcd"
	apiServer         = "kube-apiserver"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
	kubectl           = "kubectl"
)

// findBinaries returns a directory that holds the programs.
func findBinaries(programs []string) (string, error) {
	dir := os.Getenv(assetsVariable)
	if dir == "" {
		prefix, err := installOnce()
		if err != nil {
			return "", fmt.Errorf("%s is unset, and the control plane could not be installed: %w\n%s", assetsVariable, err, formatInstallAdvice())
		}
		dir = filepath.Join(prefix, "bin")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, program := range programs {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err != nil {
			return "", fmt.Errorf("%s has no usable %s: %w\n%s", dir, program, err, formatInstallAdvice())
		}
	}
	return dir, nil
}

func formatInstallAdvice() string {
	return fmt.Sprintf("Either put micromamba on PATH and leave %[1]s unset, or set %[1]s to a directory that holds %[2]s, "+
		"such as PREFIX/bin after:\n  micromamba %[3]s",
		assetsVariable,
		strings.Join(Options{Controllers: true, Scheduler: true}.listPrograms(), ", "),
		strings.Join(buildInstallArgs("PREFIX"), " "))
}

func buildInstallArgs(prefix string) []string {
	return []string{
		"create", "-y", "-p", prefix, "-c", "conda-forge",
		"kubernetes-server=" + Version, "kubernetes-client=" + Version, "etcd",
	}
}

// installOnce returns the prefix of a complete installation. A lock serializes concurrent test binaries, and a marker,
// written last, distinguishes a complete installation from an interrupted one.
func installOnce() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "kubevet", "kubernetes-"+Version)
	lock, err := acquireLock(prefix + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()

	marker := filepath.Join(prefix, ".complete")
	if _, err := os.Stat(marker); err == nil {
		return prefix, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	cmd := exec.Command("micromamba", buildInstallArgs(prefix)...)
	cmd.ExtraFiles = []*os.File{lock} // An installer that outlives this process keeps the lock.
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("running micromamba: %w\n%s", err, output)
	}
	return prefix, os.WriteFile(marker, nil, 0o600)
}

// acquireLock waits for an exclusive lock, which lasts until the file is closed or the process dies.
func acquireLock(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return file, nil
}
