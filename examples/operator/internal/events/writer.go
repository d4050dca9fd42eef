// Package events writes Kubernetes Events whose names derive from their content, so that no replica, restart or retry
// creates a duplicate.
//
// client-go's EventRecorder cannot replace it: that ignores the note when it compares Events, and so merges an object's
// violations, and it does not report a failed write.
package events

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	eventsclient "k8s.io/client-go/kubernetes/typed/events/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

const (
	// RenewAfter is the age at which an Event that still applies is written again. By default, the API server deletes an
	// Event an hour after its last write.
	RenewAfter = 45 * time.Minute

	// maxNoteBytes is the API server's limit.
	maxNoteBytes = 1024
	// qps and burst limit the load that thousands of violations put on etcd.
	qps, burst     = 50, 100
	requestTimeout = 30 * time.Second
	controllerName = "kubevet"
)

// Event is the content of an Event.
type Event struct {
	Regarding                  corev1.ObjectReference
	Type, Action, Reason, Note string
}

// Writer writes Events. It is safe for concurrent use.
type Writer struct {
	Client eventsclient.EventsGetter
	// Instance is the reporting instance: the pod's name.
	Instance string
}

// NewWriter returns a Writer with its own rate limit.
func NewWriter(cfg *rest.Config) (*Writer, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.Burst, cfg.Timeout = qps, burst, requestTimeout
	client, err := eventsclient.NewForConfig(cfg)
	if err != nil {
		return nil, err
	}
	instance, err := os.Hostname()
	return &Writer{Client: client, Instance: instance}, err
}

// TruncateNote returns note as [Writer.Write] stores it.
func TruncateNote(note string) string {
	if len(note) <= maxNoteBytes {
		return note
	}
	return strings.ToValidUTF8(note[:maxNoteBytes-len("...")], "") + "..."
}

// Write creates the Event, or adds an occurrence to its series if it exists.
func (w *Writer) Write(ctx context.Context, e Event) error {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", []string{string(e.Regarding.UID), e.Regarding.Name, e.Reason, e.Note}))
	event := &eventsv1.Event{
		Name: fmt.Sprintf("%s-%x", controllerName, hash[:16]), Namespace: cmp.Or(e.Regarding.Namespace, metav1.NamespaceDefault),
		Regarding: e.Regarding, Type: e.Type, Action: e.Action, Reason: e.Reason, Note: TruncateNote(e.Note),
		EventTime: metav1.NowMicro(), ReportingController: controllerName, ReportingInstance: w.Instance,
	}
	client := w.Client.Events(event.Namespace)
	_, err := client.Create(ctx, event, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		err = addOccurrence(ctx, client, event.Name)
	}
	if err == nil || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return fmt.Errorf("writing a %s Event: %w", e.Reason, err)
}

func addOccurrence(ctx context.Context, client eventsclient.EventInterface, name string) error {
	event, err := client.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	if event.Series == nil {
		event.Series = &eventsv1.EventSeries{Count: 1}
	}
	event.Series.Count++
	event.Series.LastObservedTime = metav1.NowMicro()
	_, err = client.Update(ctx, event, metav1.UpdateOptions{})
	return err
}

// StoredEvent is an Event with the time of its last write.
type StoredEvent struct {
	Event
	Time time.Time
}

// List returns the Events that any replica has written, in all namespaces, oldest first.
func (w *Writer) List(ctx context.Context) (stored []StoredEvent, err error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return w.Client.Events(metav1.NamespaceAll).List(ctx, options)
	})
	err = pages.EachListItem(ctx, metav1.ListOptions{FieldSelector: "reportingController=" + controllerName}, func(obj runtime.Object) error {
		e := obj.(*eventsv1.Event)
		lastWrite := e.EventTime
		if e.Series != nil {
			lastWrite = e.Series.LastObservedTime
		}
		stored = append(stored, StoredEvent{Event{e.Regarding, e.Type, e.Action, e.Reason, e.Note}, lastWrite.Time})
		return nil
	})
	slices.SortFunc(stored, func(a, b StoredEvent) int { return a.Time.Compare(b.Time) })
	return stored, err
}
