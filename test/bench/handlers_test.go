package bench

import (
	"net/http"
	"testing"

	autoscalingv1 "k8s.io/api/autoscaling/v1"

	"github.com/kubevet/kubevet/validate"
)

func BenchmarkHandlers(b *testing.B) { benchmarkRows(b, listHandlerRows()) }
func TestHandlers(t *testing.T)      { testRows(t, listHandlerRows()) }

// webhook is a controller-runtime webhook and kubevet's equivalent.
type webhook struct {
	peer    func() http.Handler
	rule    validate.Rule
	handler func(*validate.Validator) http.Handler
}

func listHandlerRows() []row {
	admit, mutate := (*validate.Validator).AdmitHandler, (*validate.Validator).MutateHandler
	deployments := webhook{newDeploymentWebhook, newReplicasRule(4), admit}
	scales := webhook{newScaleWebhook, newReplicasRule(4), admit}
	crds := webhook{newCRDWebhook, validate.Rule{CRDShadow: &validate.CRDShadow{}}, admit}
	fallback := &validate.Storage{DeniedStorageClasses: listDeniedClasses(), FallbackStorageClass: allowedClass}
	statefulSets := webhook{newStatefulSetWebhook, validate.Rule{Storage: fallback}, mutate}

	var rows []row
	add := func(name string, w webhook, expected string, body func() []byte) {
		rows = append(rows,
			w.newRow(name, expected, body, func() *validate.Validator { return newValidator(w.rule) }),
			w.newRow(name+", all rules", expected, body, newAllRulesValidator))
	}
	recorded := func(name string) func() []byte { return func() []byte { return readTestdata(name) } }

	add("Deployment update", deployments, allowed, recorded(deploymentUpdate))
	add("CRD of 500 KB", crds, allowed, func() []byte { return encodeReview(newRequest(newLargeCRD(), nil)) })
	add("Scale", scales, allowed, recorded(scaleUpdate))
	add("StatefulSet patch", statefulSets, rewritten, recorded(statefulSetCreate))

	add("Deployment denied", deployments, denied, func() []byte {
		return encodeReview(newRequest(withReplicas(newDeployment(), 5), newDeployment()))
	})
	add("CRD denied", crds, denied, func() []byte {
		c := newLargeCRD()
		c.Spec.Group = "networking.k8s.io"
		return encodeReview(newRequest(c, nil))
	})
	add("Scale denied", scales, denied, func() []byte {
		req := readRecordedRequest(scaleUpdate)
		s := decodeJSON[autoscalingv1.Scale](req.Object.Raw)
		s.Spec.Replicas = 5
		req.Object.Raw = encodeJSON(s)
		return encodeReview(req)
	})
	return rows
}

func (w webhook) newRow(name, expected string, body func() []byte, validator func() *validate.Validator) row {
	return row{name, expected, func() []variant {
		review := body()
		return []variant{
			newHandlerVariant("impl=kubevet", w.handler(validator()), review),
			newHandlerVariant("impl=controller-runtime", w.peer(), review),
		}
	}}
}
