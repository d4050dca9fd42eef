// Package observe reports admission decisions as metrics and log lines.
package observe

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kubevet/kubevet/validate"
)

// The values of the label webhook.
const (
	Validating = "validating"
	Mutating   = "mutating"
)

// The values of the label result.
const (
	resultAllowed = "allowed"
	resultDenied  = "denied"
	resultMutated = "mutated"
	resultError   = "error"
)

// Observer holds the admission metrics. No label has a value that a requester chooses.
type Observer struct {
	logger              logr.Logger
	requests, decisions *prometheus.CounterVec
	duration            *prometheus.HistogramVec
}

// New returns an Observer and registers its metrics.
func New(logger logr.Logger, registry prometheus.Registerer) (*Observer, error) {
	o := &Observer{
		logger: logger,
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kubevet_admission_requests_total", Help: "Admission requests by result.",
		}, []string{"webhook", "result"}),
		decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "kubevet_admission_decisions_total", Help: "Admission requests in which a rule had a finding for a reason.",
		}, []string{"rule", "reason", "action"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "kubevet_admission_duration_seconds", Help: "Time to handle an admission request, including its lookups.",
			// From a request without lookups to the API server's default timeout of 10 seconds.
			Buckets: prometheus.ExponentialBuckets(0.0001, 3.2, 11),
		}, []string{"webhook"}),
	}
	return o, errors.Join(registry.Register(o.requests), registry.Register(o.decisions), registry.Register(o.duration))
}

// MeasureLatency records the duration of each call to handler. A Decision has none, because the library has no clock.
func (o *Observer) MeasureLatency(webhook string, handler http.HandlerFunc) http.Handler {
	return promhttp.InstrumentHandlerDuration(o.duration.MustCurryWith(prometheus.Labels{"webhook": webhook}), handler)
}

// outcome is what one rule did for one reason.
type outcome struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
	Action string `json:"action"`
}

// ObserveDecision is a validate.Observer. It counts every request, and logs those that are denied, mutated or fail.
func (o *Observer) ObserveDecision(_ context.Context, d validate.Decision) {
	webhook, result := Validating, getResult(&d)
	if d.Mutating {
		webhook = Mutating
	}
	o.requests.WithLabelValues(webhook, result).Inc()

	var outcomes []outcome
	for _, f := range d.Result.Findings {
		current := outcome{f.Rule, f.Error.Origin, string(f.Severity)}
		if result == resultMutated {
			current.Action = "rewrite"
		} else if f.AuditOnly {
			current.Action = string(validate.ActionAudit)
		}
		if !slices.Contains(outcomes, current) {
			outcomes = append(outcomes, current)
			o.decisions.WithLabelValues(current.Rule, current.Reason, current.Action).Inc()
		}
	}
	if result == resultAllowed {
		return
	}
	fields := []any{
		"result", result, "user", d.Username, "operation", d.Operation, "dryRun", d.DryRun,
		"resource", d.Resource.GroupResource().String(), "subresource", d.SubResource,
		"namespace", d.Result.Namespace, "name", d.Result.Name, "findings", outcomes,
	}
	if d.Err != nil {
		fields = append(fields, "err", d.Err.Error())
	}
	o.logger.Info("Admission decision", fields...)
}

func getResult(d *validate.Decision) string {
	switch response := d.Response; {
	case len(response.Patch) > 0:
		return resultMutated
	case response.Allowed:
		return resultAllowed
	case response.Result.Code == http.StatusForbidden:
		return resultDenied
	}
	return resultError
}
