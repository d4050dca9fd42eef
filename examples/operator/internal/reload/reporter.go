package reload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/examples/operator/internal/events"
	"github.com/kubevet/kubevet/examples/operator/internal/install"
)

// reporter publishes one replica's view of the policy. Its Events are about the policy's ConfigMap.
type reporter struct {
	writer             *events.Writer
	configMap          corev1.ObjectReference
	problems, checksum *prometheus.GaugeVec

	mu sync.Mutex
	// written maps a reason and a message to the time of its last Event, which is zero if that write failed.
	written map[string]map[string]time.Time
}

func newReporter(cfg *rest.Config, namespace string, registry prometheus.Registerer) (*reporter, error) {
	writer, err := events.NewWriter(cfg)
	if err != nil {
		return nil, err
	}
	r := &reporter{
		writer:    writer,
		configMap: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: install.Name},
		problems: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kubevet_policy_problems", Help: "Problems of the policy file, its registration or the objects that it names.",
		}, []string{"reason"}),
		checksum: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kubevet_policy_info", Help: "1, with the checksums of the enforced policy file and of its alternate, if any.",
		}, []string{"sha256", "alternate_sha256"}),
		written: map[string]map[string]time.Time{},
	}
	return r, errors.Join(registry.Register(r.problems), registry.Register(r.checksum))
}

// reportLoaded sets the gauge and logs. [reporter.writeLoadedEvent] is separate, so that it can be retried.
func (r *reporter) reportLoaded(ctx context.Context, files install.Files) {
	checksum, alternateChecksum := files.ComputeChecksums()
	r.checksum.Reset()
	r.checksum.WithLabelValues(checksum, alternateChecksum).Set(1)
	log.FromContext(ctx).Info("Loaded the policy", "sha256", checksum, "alternateSHA256", alternateChecksum)
}

func (r *reporter) writeLoadedEvent(ctx context.Context, files install.Files) (succeeded bool) {
	checksum, alternateChecksum := files.ComputeChecksums()
	note := fmt.Sprintf("%s enforces the policy with SHA-256 %s; alternate: %s", r.writer.Instance, checksum, cmp.Or(alternateChecksum, "none"))
	return r.writeEvent(ctx, corev1.EventTypeNormal, "PolicyLoaded", note)
}

// setProblems replaces the problems of one reason. A problem is logged when it appears and when it is resolved.
func (r *reporter) setProblems(ctx context.Context, reason string, messages []string) {
	if ctx.Err() != nil {
		return // The messages may only describe the cancellation.
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.problems.WithLabelValues(reason).Set(float64(len(messages)))
	previous, current := r.written[reason], make(map[string]time.Time, len(messages))
	for _, message := range messages {
		lastWrite, isKnown := previous[message]
		if !isKnown {
			log.FromContext(ctx).Error(errors.New(message), "The policy has a problem", "reason", reason)
		}
		if time.Since(lastWrite) >= events.RenewAfter && r.writeEvent(ctx, corev1.EventTypeWarning, reason, message) {
			lastWrite = time.Now()
		}
		current[message] = lastWrite
	}
	for message := range previous {
		if _, persists := current[message]; !persists {
			log.FromContext(ctx).Info("A problem of the policy is resolved", "reason", reason, "problem", message)
		}
	}
	r.written[reason] = current
}

func (r *reporter) writeEvent(ctx context.Context, eventType, reason, note string) (succeeded bool) {
	err := r.writer.Write(ctx, events.Event{Regarding: r.configMap, Type: eventType, Action: "LoadPolicy", Reason: reason, Note: note})
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Cannot write an Event")
	}
	return err == nil
}
