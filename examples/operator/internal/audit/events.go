package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubevet/kubevet/examples/operator/internal/events"
	"github.com/kubevet/kubevet/validate"
)

const (
	reasonViolation, reasonCompliant = "PolicyViolation", "PolicyCompliant"
	// maxNotes limits the violations of one object that get an Event.
	maxNotes = 10
)

// eventRecorder writes the audit's Events from its own queue, so that their rate limit does not delay the gauges.
type eventRecorder struct {
	writer *events.Writer
	queue  workqueue.TypedRateLimitingInterface[types.UID]

	mu sync.Mutex
	// objects has the objects that have violations, or whose last Event reports one.
	objects map[types.UID]*objectEvents
}

type objectEvents struct {
	regarding corev1.ObjectReference
	// notes describe the current violations.
	notes []string
	// written maps the note of each violation Event since the last compliant Event to the time of its last write.
	written map[string]time.Time
}

func newEventRecorder(writer *events.Writer) *eventRecorder {
	backoff := workqueue.NewTypedItemExponentialFailureRateLimiter[types.UID](time.Second, 5*time.Minute)
	return &eventRecorder{writer: writer, queue: workqueue.NewTypedRateLimitingQueue(backoff), objects: map[types.UID]*objectEvents{}}
}

// loadEvents restores what earlier audits have written. Call it before the other methods.
func (r *eventRecorder) loadEvents(ctx context.Context) error {
	stored, err := r.writer.List(ctx)
	for _, e := range stored {
		switch e.Reason {
		case reasonViolation:
			r.getOrCreate(e.Regarding.UID).written[e.Note] = e.Time
		case reasonCompliant:
			delete(r.objects, e.Regarding.UID)
		}
	}
	return err
}

func (r *eventRecorder) getOrCreate(uid types.UID) *objectEvents {
	if r.objects[uid] == nil {
		r.objects[uid] = &objectEvents{written: map[string]time.Time{}}
	}
	return r.objects[uid]
}

// setViolations queues the Events that report an object's violations, or that it no longer has any.
func (r *eventRecorder) setViolations(regarding corev1.ObjectReference, violations []validate.Finding) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(violations) == 0 && r.objects[regarding.UID] == nil {
		return
	}
	obj := r.getOrCreate(regarding.UID)
	obj.regarding, obj.notes = regarding, nil
	for _, f := range violations[:min(len(violations), maxNotes)] {
		obj.notes = append(obj.notes, events.TruncateNote(f.String()))
	}
	if len(violations) > maxNotes {
		obj.notes = append(obj.notes, fmt.Sprintf("and %d more violations", len(violations)-maxNotes))
	}
	r.queue.Add(regarding.UID)
}

func (r *eventRecorder) removeObject(uid types.UID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.objects, uid)
}

func (r *eventRecorder) run(ctx context.Context) {
	processQueue(ctx, r.queue, func(uid types.UID) {
		if err := r.writeEvents(ctx, uid); err == nil {
			r.queue.Forget(uid)
		} else if ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot write an Event; retrying", "uid", uid)
			r.queue.AddRateLimited(uid)
		}
	})
}

func (r *eventRecorder) writeEvents(ctx context.Context, uid types.UID) error {
	for {
		event, isPending := r.getPendingEvent(uid)
		if !isPending {
			return nil
		}
		if err := r.writer.Write(ctx, event); err != nil {
			return err
		}
		r.markWritten(event)
	}
}

func (r *eventRecorder) getPendingEvent(uid types.UID) (event events.Event, isPending bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	obj := r.objects[uid]
	if obj == nil {
		return event, false
	}
	event = events.Event{Regarding: obj.regarding, Action: "Audit"}
	for _, note := range obj.notes {
		if time.Since(obj.written[note]) >= events.RenewAfter {
			event.Type, event.Reason, event.Note = corev1.EventTypeWarning, reasonViolation, note
			return event, true
		}
	}
	switch {
	case len(obj.notes) > 0:
		// A violation that recurs is written again.
		maps.DeleteFunc(obj.written, func(note string, _ time.Time) bool { return !slices.Contains(obj.notes, note) })
	case len(obj.written) > 0:
		// The violation Events outlive the violations, so a later Event must supersede them.
		event.Type, event.Reason, event.Note = corev1.EventTypeNormal, reasonCompliant, "no longer violates the policy"
		return event, true
	default:
		delete(r.objects, uid)
	}
	return event, false
}

func (r *eventRecorder) markWritten(event events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch obj := r.objects[event.Regarding.UID]; {
	case obj == nil:
	case event.Reason == reasonCompliant:
		clear(obj.written)
	default:
		obj.written[event.Note] = time.Now()
	}
}
