package controlplane

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Kubectl runs the real kubectl as the administrator, or as another user when args has --kubeconfig or --as.
// It returns stdout, and stderr, which holds warnings and denials. The error of a failed run quotes stderr.
func (p *ControlPlane) Kubectl(stdin string, args ...string) (stdout, stderr string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
	defer cancel()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(ctx, filepath.Join(p.binaries, kubectl), args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &out, &errOut
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+p.Kubeconfig,
		"KUBECACHEDIR="+filepath.Join(p.dir, "kubectl-cache"),
		"KUBERC=off", // The user's aliases and default flags must not change a test.
	)
	if err = cmd.Run(); err != nil {
		err = fmt.Errorf("kubectl %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(errOut.String()))
	}
	return out.String(), errOut.String(), err
}
