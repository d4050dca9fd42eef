package validate_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kubevet/kubevet/validate"
)

const brokerPolicy = `
customKinds:
- group: example.com
  kind: Broker
  resource: brokers
  replicasPath: spec.size
  controlPlane: {externalEtcdPath: spec.etcd}
  components:
  - path: spec.pools.*
    replicasPath: size
    podTemplatePath: template
    claimTemplatesPath: claims
    spreadOverridePaths: [zones, override]
    storageClassPaths: [extra.class]
rules:
- message: see the runbook
  replicas: {ranges: [{min_replicas: 1, max_replicas: 4}]}
  antiAffinity: {}
  controlPlane: {}
  storage: {deniedStorageClasses: [fast], fallbackStorageClass: cheap}
`

// broker is a third-party type, some of whose empty values are not Go's zero values.
type broker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Size int64 `json:"size"`
		Etcd struct {
			Endpoints []string `json:"endpoints,omitempty"`
		} `json:"etcd"`
		Pools map[string]*brokerPool `json:"pools"`
	} `json:"spec"`
}

type brokerPool struct {
	Size     *uint16                        `json:"size,omitempty"`
	Template corev1.PodTemplateSpec         `json:"template"`
	Claims   []corev1.PersistentVolumeClaim `json:"claims,omitempty"`
	Zones    []string                       `json:"zones,omitempty"`
	Override runtime.RawExtension           `json:"override"`
	Extra    runtime.RawExtension           `json:"extra"`
}

func (b *broker) DeepCopyObject() runtime.Object {
	clone := new(broker)
	if err := json.Unmarshal(marshalOrPanic(b), clone); err != nil {
		panic(err)
	}
	return clone
}

// embeddedUnstructured is how libraries add accessors to an unstructured object.
type embeddedUnstructured struct{ unstructured.Unstructured }

func marshalOrPanic(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

// newViolatingBroker returns a Broker that violates every check, with names and counts that depend on index.
func newViolatingBroker(index int) *broker {
	b := &broker{APIVersion: "example.com/v1", Kind: "Broker", Namespace: "shop", Name: "broker-" + strconv.Itoa(index)}
	b.Spec.Size, b.Spec.Etcd.Endpoints = 2, []string{}
	b.Spec.Pools = map[string]*brokerPool{"pool-" + strconv.Itoa(index): {
		Size: new(uint16(5 + index)), Zones: []string{}, Extra: runtime.RawExtension{Raw: []byte(`{"class":"fast"}`)},
		Claims: []corev1.PersistentVolumeClaim{{Name: "data", Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("fast")}}},
	}}
	return b
}

func newBrokerValidator(t *testing.T) *validate.Validator {
	t.Helper()
	policy, err := validate.ParsePolicy([]byte(brokerPolicy))
	if err != nil {
		t.Fatal(err)
	}
	v, err := validate.New(policy)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestThirdPartyTypesEqualTheirUnstructuredForm(t *testing.T) {
	v, typed, content := newBrokerValidator(t), newViolatingBroker(0), new(unstructured.Unstructured)
	if err := utiljson.Unmarshal(marshalOrPanic(typed), &content.Object); err != nil {
		t.Fatal(err)
	}
	expected, err := v.Check(t.Context(), content)
	if err != nil || len(expected.Errors()) != 5 {
		t.Fatalf("got %v and %v, expected 5 errors", expected.Findings, err)
	}
	for _, obj := range []runtime.Object{content, typed, &embeddedUnstructured{*content}} {
		actual, err := v.Check(t.Context(), obj)
		if diff := cmp.Diff(expected, actual); diff != "" || err != nil {
			t.Errorf("Check of a %T: %v (-expected +actual):\n%s", obj, err, diff)
		}
		rewritten, _, err := v.Rewrite(t.Context(), obj, nil)
		if data := marshalOrPanic(rewritten); err != nil || bytes.Count(data, []byte(`"cheap"`)) != 2 {
			t.Errorf("Rewrite of a %T: got %s and %v, expected 2 fallback classes", obj, data, err)
		}
	}
}

// Evaluations, decoders and buffers are pooled. With -race, this also detects a write to a shared input.
func TestResultsOutliveConcurrentCalls(t *testing.T) {
	const objectCount, goroutineCount = 20, 4
	type outcome struct {
		Result          validate.Result
		Admitted        *admissionv1.AdmissionResponse
		Mutated         *admissionv1.AdmissionResponse
		Served, Patched admissionv1.AdmissionReview
	}
	brokers, requests := make([]*broker, objectCount), make([]*admissionv1.AdmissionRequest, objectCount)
	for i := range brokers {
		brokers[i] = newViolatingBroker(i)
		requests[i] = &admissionv1.AdmissionRequest{
			UID: "uid", Operation: admissionv1.Create, Resource: metav1.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "brokers"},
			Object: runtime.RawExtension{Raw: marshalOrPanic(brokers[i])},
		}
	}
	serve := func(handler http.Handler, i int) (review admissionv1.AdmissionReview) {
		body := marshalOrPanic(admissionv1.AdmissionReview{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview", Request: requests[i]})
		recorder, req := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
		req.Header.Set("Content-Type", "application/json")
		handler.ServeHTTP(recorder, req)
		if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil {
			t.Errorf("decoding %s: %v", recorder.Body, err)
		}
		return review
	}
	evaluate := func(v *validate.Validator, admit, mutate http.Handler, i int) outcome {
		result, err := v.Check(t.Context(), brokers[i])
		if err != nil {
			t.Error(err)
		}
		return outcome{result, v.Admit(t.Context(), requests[i]), v.Mutate(t.Context(), requests[i]), serve(admit, i), serve(mutate, i)}
	}

	shared := newBrokerValidator(t)
	admit, mutate := shared.AdmitHandler(), shared.MutateHandler()
	var outcomes [goroutineCount][objectCount]outcome
	var group sync.WaitGroup
	for g := range outcomes {
		group.Go(func() {
			for i := range objectCount {
				outcomes[g][i] = evaluate(shared, admit, mutate, i)
			}
		})
	}
	group.Wait()
	for i := range objectCount {
		fresh := newBrokerValidator(t)
		expected := evaluate(fresh, fresh.AdmitHandler(), fresh.MutateHandler(), i)
		if expected.Admitted.Allowed || expected.Mutated.Patch == nil {
			t.Fatalf("object %d: got %v and %v, expected a denial and a patch", i, expected.Admitted, expected.Mutated)
		}
		expected.Served.Response, expected.Patched.Response = expected.Admitted, expected.Mutated
		for g := range outcomes {
			if diff := cmp.Diff(expected, outcomes[g][i]); diff != "" {
				t.Errorf("object %d (-expected +actual):\n%s", i, diff)
			}
		}
		if diff := cmp.Diff(newViolatingBroker(i), brokers[i]); diff != "" || !bytes.Equal(requests[i].Object.Raw, marshalOrPanic(brokers[i])) {
			t.Errorf("object %d was modified:\n%s", i, diff)
		}
	}
}
