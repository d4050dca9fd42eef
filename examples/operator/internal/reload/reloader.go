// Package reload keeps the enforced policy in step with its files, and reports the policy's problems in the log, as
// Events and as a gauge.
package reload

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/rest"

	"github.com/kubevet/kubevet/examples/operator/internal/install"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

const (
	// pollPeriod is how often the files are read. Polling, unlike inotify, follows the symbolic links that the kubelet swaps.
	pollPeriod = 500 * time.Millisecond
	// verifyPeriod is how often the verifiers run, and a file that could not be loaded is tried again.
	verifyPeriod = 5 * time.Second
	// requestTimeout applies to access reviews and to the verifiers' reads, for which no admission request waits.
	requestTimeout = 30 * time.Second
)

// Reloader holds the last policy that loaded.
type Reloader struct {
	cfg *rest.Config
	// client serves the webhooks' lookups, and verifierClient those of the verifiers.
	client, verifierClient *live.Client
	reviews                authorizationclient.SelfSubjectAccessReviewInterface
	options                []validate.Option
	reporter               *reporter

	current atomic.Pointer[Policy]
}

// New loads the first policy and registers the metrics. The policy's informers run until ctx is done or it is replaced.
// Every Validator gets options.
func New(
	ctx context.Context, cfg *rest.Config, client *live.Client, in *install.Installation, registry prometheus.Registerer, options ...validate.Option,
) (*Reloader, error) {
	configWithTimeout := rest.CopyConfig(cfg)
	configWithTimeout.Timeout = requestTimeout
	authorization, err := authorizationclient.NewForConfig(configWithTimeout)
	if err != nil {
		return nil, err
	}
	r := &Reloader{cfg: cfg, client: client, reviews: authorization.SelfSubjectAccessReviews(), options: options}
	if r.verifierClient, err = live.NewClient(cfg, requestTimeout); err != nil {
		return nil, err
	}
	if r.reporter, err = newReporter(cfg, in.Namespace, registry); err != nil {
		return nil, err
	}
	policy, err := r.loadPolicy(ctx, in)
	if err != nil {
		return nil, err
	}
	r.current.Store(policy)
	return r, nil
}

// Current returns the enforced policy.
func (r *Reloader) Current() *Policy { return r.current.Load() }

// Start implements manager.Runnable. It reloads and verifies the policy until ctx is done.
func (r *Reloader) Start(ctx context.Context) error {
	var verifying sync.WaitGroup
	defer verifying.Wait()
	verifying.Go(func() { r.RunForEachPolicy(ctx, r.verifyPolicy) })

	var previousFiles install.Files
	var retryTime time.Time
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		files, err := r.Current().ReadFiles()
		// A file that is being written can be a valid policy with rules missing, and the kubelet can update the volume
		// between the two files, so two reads must agree.
		if files != previousFiles {
			previousFiles, retryTime = files, time.Time{}
			return
		}
		if time.Now().Before(retryTime) {
			return
		}
		if err == nil {
			err = r.reload(ctx, files)
		}
		var problems []string
		if err != nil {
			retryTime = time.Now().Add(verifyPeriod)
			problems = []string{fmt.Sprintf("the previous policy stays in force, because the file cannot be loaded: %v", err)}
		}
		r.reporter.setProblems(ctx, reasonNotLoaded, problems)
	}, pollPeriod)
	return nil
}

// RunForEachPolicy calls run for the current policy and each later one, until ctx is done. The context of run is done
// when its policy is replaced.
func (r *Reloader) RunForEachPolicy(ctx context.Context, run func(context.Context, *Policy)) {
	for p := r.Current(); ctx.Err() == nil; p = r.Current() {
		policyCtx, cancel := context.WithCancel(ctx)
		unregister := context.AfterFunc(p.Context, cancel)
		run(policyCtx, p)
		<-policyCtx.Done()
		unregister()
		cancel()
		if p == r.Current() {
			return // The operator is stopping.
		}
	}
}

func (r *Reloader) reload(ctx context.Context, files install.Files) error {
	previous := r.Current()
	if files == previous.Files {
		return nil
	}
	in, err := previous.WithFiles(files)
	if err != nil {
		return err
	}
	// Without its permissions the new policy would fail valid writes.
	missing, err := r.findMissingPermissions(ctx, in)
	if err != nil {
		return err
	}
	if len(missing) > 0 {
		return errors.New(strings.Join(missing, "; "))
	}
	policy, err := r.loadPolicy(ctx, in)
	if err != nil {
		return err
	}
	r.current.Store(policy)
	previous.cancel()
	return nil
}
