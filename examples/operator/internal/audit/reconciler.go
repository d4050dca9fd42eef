package audit

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// reconciler validates cached objects and reports the results. It makes no request, and runs on one goroutine.
type reconciler struct {
	validator *validate.Validator
	lookups   *trackingCluster
	events    *eventRecorder
	gauges    *gauges
	// reports has only the objects that have violations or could not be validated.
	reports map[live.Key]report
}

// report lists the series that count an object.
type report struct {
	uid    types.UID
	series []series
}

func (r *reconciler) reconcile(ctx context.Context, key live.Key) error {
	cached, err := r.lookups.cache.Get(ctx, key.WithVersion(""), key.Namespace, key.Name)
	if err != nil {
		r.events.removeObject(r.reports[key].uid)
		r.setReport(key, report{})
		return client.IgnoreNotFound(err)
	}
	obj, previous := cached.(*unstructured.Unstructured), r.reports[key]
	if previous.uid != obj.GetUID() {
		r.events.removeObject(previous.uid)
		previous = report{}
	}

	r.lookups.dependent, r.lookups.err = key, nil
	result, err := r.validator.Check(ctx, obj)
	err = cmp.Or(err, r.lookups.err)
	violations := slices.DeleteFunc(result.Findings, func(f validate.Finding) bool { return f.Severity == validate.SeverityAdvice })

	current := report{uid: obj.GetUID()}
	count := func(s series) {
		if !slices.Contains(current.series, s) {
			current.series = append(current.series, s)
		}
	}
	if err != nil {
		// The previous violations are not known to be fixed.
		current.series = slices.Clone(previous.series)
		count(newSeries(key, "", validate.ReasonNotChecked, validate.SeverityAdvice))
	}
	for _, f := range violations {
		count(newSeries(key, f.Rule, f.Error.Origin, f.Severity))
	}
	r.setReport(key, current)
	if err == nil || len(violations) > 0 {
		r.events.setViolations(corev1.ObjectReference{
			APIVersion: obj.GetAPIVersion(), Kind: key.Kind, Namespace: key.Namespace, Name: key.Name, UID: current.uid,
		}, violations)
	}
	return err
}

func (r *reconciler) setReport(key live.Key, current report) {
	r.gauges.moveObject(r.reports[key].series, current.series)
	if len(current.series) == 0 {
		delete(r.reports, key)
	} else {
		r.reports[key] = current
	}
}
