package audit

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// series is the label values of one count. It has no object name, which would add a series for every pod.
type series [5]string

func newSeries(key live.Key, rule, reason string, severity validate.Severity) series {
	return series{key.GroupKind.String(), key.Namespace, rule, reason, string(severity)}
}

type gauges struct {
	violations, watching *prometheus.GaugeVec
	// objectCounts repeats the values of violations, which cannot be read back, so that a series is deleted at zero.
	objectCounts map[series]int
}

func newGauges(registry prometheus.Registerer) (*gauges, error) {
	g := &gauges{
		violations: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kubevet_audit_violations", Help: "Stored objects that violate a rule for a reason.",
		}, []string{"kind", "namespace", "rule", "reason", "severity"}),
		watching: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "kubevet_audit_watching", Help: "1 if the audit has listed a kind, and 0 if it is not served or cannot be listed.",
		}, []string{"kind"}),
		objectCounts: map[series]int{},
	}
	return g, errors.Join(registry.Register(g.violations), registry.Register(g.watching))
}

// moveObject counts one object in the series to, instead of the series from. It is not safe for concurrent use.
func (g *gauges) moveObject(from, to []series) {
	for _, s := range to {
		g.objectCounts[s]++
	}
	for _, s := range from {
		g.objectCounts[s]--
	}
	for _, changed := range [][]series{from, to} {
		for _, s := range changed {
			if count := g.objectCounts[s]; count > 0 {
				g.violations.WithLabelValues(s[:]...).Set(float64(count))
			} else {
				delete(g.objectCounts, s)
				g.violations.DeleteLabelValues(s[:]...)
			}
		}
	}
}

func (g *gauges) setWatching(kind schema.GroupKind, watching bool) {
	value := 0.0
	if watching {
		value = 1
	}
	g.watching.WithLabelValues(kind.String()).Set(value)
}

func (g *gauges) reset() {
	clear(g.objectCounts)
	g.violations.Reset()
	g.watching.Reset()
}
