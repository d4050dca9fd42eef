package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/kubevet/kubevet/examples/operator/internal/events"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
)

const oneDenied, oneNotChecked = "storageClassDenied/deny=1", "notChecked/advice=1"

func TestGaugeCountsObjectsUntilTheyAreFixedOrDeleted(t *testing.T) {
	f := newFixture(t)
	f.expectReport("a", newPod(t, "cheap"), "")
	f.expectReport("a", newPod(t, "fast", "fast"), oneDenied, reasonViolation, reasonViolation)
	f.expectReport("b", newPod(t, "fast"), "storageClassDenied/deny=2", reasonViolation)
	f.expectReport("a", newPod(t, "old"), oneDenied+" storageClassDenied/warn=1", reasonViolation)
	f.expectReport("a", newPod(t, "cheap"), oneDenied, reasonCompliant)
	f.expectReport("b", nil, "")
	if count := len(f.reports) + len(f.events.objects); count > 0 {
		t.Errorf("%d entries are left for objects without violations", count)
	}
}

func TestAdviceIsNotReported(t *testing.T) {
	f := newFixture(t)
	crd := parseObject(t, `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a},
  spec: {group: example.com, names: {kind: Service, plural: services}, versions: [{name: v1, served: true}]}}`)
	if result, err := f.validator.Check(t.Context(), crd); err != nil || len(result.Findings) == 0 {
		t.Fatalf("got %v and %v, expected advice", result, err)
	}
	f.expectReport("a", crd, "")
}

func TestEventsAreRenewedBeforeTheyExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.expectReport("a", newPod(t, "fast"), oneDenied, reasonViolation)
		f.expectReport("a", newPod(t, "fast"), oneDenied)
		time.Sleep(events.RenewAfter)
		f.expectReport("a", newPod(t, "fast"), oneDenied, reasonViolation)
		if stored := f.server.stored; len(stored) != 1 || stored[0].Series.Count != 2 {
			t.Errorf("got %v, expected one Event with 2 occurrences", stored)
		}
		replacement := newPod(t, "fast")
		replacement.SetUID("replacement")
		f.expectReport("a", replacement, oneDenied, reasonViolation)
	})
}

func TestNextAuditContinuesFromStoredEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		for _, name := range []string{"recurs", "fixed", "unchanged"} {
			f.restart()
			f.expectReport(name, newPod(t, "fast"), oneDenied, reasonViolation)
		}
		time.Sleep(time.Second)
		f.restart()
		f.expectReport("fixed", newPod(t, "cheap"), "", reasonCompliant)
		f.expectReport("recurs", newPod(t, "cheap"), "", reasonCompliant)
		f.expectReport("unchanged", newPod(t, "fast"), oneDenied)
		f.restart()
		f.expectReport("fixed", newPod(t, "cheap"), "")
		f.expectReport("recurs", newPod(t, "fast"), oneDenied, reasonViolation)
	})
}

func TestFailuresKeepViolations(t *testing.T) {
	const notFound = "storageClassNotFound/deny=1"
	f := newFixture(t)
	f.server.err = errors.New("over quota")
	f.expectReport("a", newPod(t, "typo"), notFound)
	f.server.err = nil
	f.expectReport("a", newPod(t, "typo"), notFound, reasonViolation)
	f.cache.err = errors.New("forbidden")
	f.expectReport("a", newPod(t, "typo"), oneNotChecked+" "+notFound)
	f.expectReport("a", newPod(t, "typo", "fast"), oneNotChecked+" "+oneDenied+" "+notFound, reasonViolation)
	f.cache.err = nil
	f.expectReport("a", newPod(t, "cheap"), "", reasonCompliant)
}

func TestCompliantEventFollowsAFailedRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.expectReport("a", newPod(t, "fast"), oneDenied, reasonViolation)
		time.Sleep(events.RenewAfter)
		f.server.err = errors.New("over quota")
		f.expectReport("a", newPod(t, "fast"), oneDenied)
		f.server.err = nil
		f.expectReport("a", newPod(t, "cheap"), "", reasonCompliant)
	})
}

func TestObjectIsCountedAsNotCheckedUntilItsLookupSucceeds(t *testing.T) {
	f := newFixture(t)
	f.cache.err = errors.New("forbidden")
	f.expectReport("a", newPod(t, "cheap"), oneNotChecked)
	f.cache.err = nil
	f.expectReport("a", newPod(t, "cheap"), "")
}

func TestChangeOfALookedUpObjectQueuesItsDependents(t *testing.T) {
	f := newFixture(t)
	queue, class := f.lookups.queue, live.Key{Group: "storage.k8s.io", Kind: "StorageClass", Name: "cheap"}
	for change, notify := range map[string]func(){
		"object": func() { queue.OnObjectChange(class) },
		"kind":   func() { queue.OnKindChange(class.GroupKind, true) },
	} {
		f.expectReport("a", newPod(t, "cheap"), "")
		queue.OnObjectChange(live.Key{GroupKind: class.GroupKind, Name: "unrelated"})
		if queue.keys.Len() != 0 {
			t.Fatal("an unrelated StorageClass queued the Pod")
		}
		if notify(); queue.keys.Len() != 1 {
			t.Fatalf("a change of the %s queued %d objects, expected 1", change, queue.keys.Len())
		}
		key, _ := queue.keys.Get()
		queue.keys.Done(key)
	}
}

func TestEventsAreBounded(t *testing.T) {
	f := newFixture(t)
	f.expectReport("a", newPod(t, slices.Repeat([]string{"fast"}, 50)...), oneDenied, slices.Repeat([]string{reasonViolation}, maxNotes+1)...)
	if note := f.server.stored[maxNotes].Note; note != fmt.Sprintf("and %d more violations", 50-maxNotes) {
		t.Errorf("the last note is %q", note)
	}
	if note := events.TruncateNote(strings.Repeat("é", 1024)); len(note) > 1024 || !utf8.ValidString(note) {
		t.Errorf("got a note of %d bytes: %q", len(note), note)
	}
}

func TestBlockedEventsDoNotDelayTheGauge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.server.blocks = true
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go f.events.run(ctx)
		for i := range 100 {
			if err := f.reconcile(ctx, f.store(fmt.Sprint(i), newPod(t, "fast"))); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		if got := f.formatGauge(); got != "storageClassDenied/deny=100" {
			t.Errorf("got gauge %q, expected 100 violations", got)
		}
	})
}
