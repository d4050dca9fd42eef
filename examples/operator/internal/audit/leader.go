package audit

import (
	"context"
	"os"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// These are the defaults of kube-controller-manager.
const leaseDuration, renewDeadline, leaseRetryPeriod = 15 * time.Second, 10 * time.Second, 2 * time.Second

// RunAsLeader calls run each time that this replica acquires the Lease, with a context that is done when it loses it. It
// returns once ctx is done. A manager's leader election would instead exit the process, and so stop the webhooks.
func RunAsLeader(ctx context.Context, cfg *rest.Config, lease types.NamespacedName, run func(context.Context)) error {
	hostname, err := os.Hostname()
	if err != nil {
		return err
	}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, lease.Namespace, lease.Name,
		resourcelock.ResourceLockConfig{Identity: hostname + "_" + string(uuid.NewUUID())}, cfg, renewDeadline)
	if err != nil {
		return err
	}
	// The elector does not wait for OnStartedLeading to return.
	var running sync.Mutex
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Name: lease.Name, Lock: lock, ReleaseOnCancel: true,
			LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: leaseRetryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					running.Lock()
					defer running.Unlock()
					run(ctx)
				},
				OnStoppedLeading: func() {},
			},
		})
		if err != nil {
			return err
		}
		elector.Run(ctx)
	}
	return nil
}
