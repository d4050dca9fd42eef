package conformance

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/affinity"
	"github.com/kubevet/kubevet/test/controlplane"
	"github.com/kubevet/kubevet/validate"
)

var (
	workloadCount = flag.Int("workloads", 200, "how many workloads TestScheduler generates")
	workloadSeed  = flag.Uint64("seed", 1, "the seed of those workloads")
)

const (
	minWorkloads = 100 // With fewer, an outcome can be rare by chance.
	batchSize    = 100
	concurrency  = 20
)

// checkResult is kubevet's result, as a prediction of the outcome.
type checkResult string

const (
	passed        checkResult = "passed"
	denied        checkResult = "denied"
	deniedInvalid checkResult = "denied with selectorInvalid or termInvalid"
)

var expectedOutcomes = map[checkResult][]outcome{passed: {separated}, denied: {colocated, confined}, deniedInvalid: {rejected}}

// testCase is one workload with kubevet's findings and the observed outcome.
type testCase struct {
	*workload
	findings field.ErrorList
	observed observation
}

func TestScheduler(t *testing.T) {
	if *workloadCount < minWorkloads {
		t.Fatalf("-workloads is %d, must be at least %d", *workloadCount, minWorkloads)
	}
	c := startCluster(t, controlplane.Options{
		Scheduler: true, Controllers: true,
		OnlyControllers: []string{"deployment", "replicaset", "statefulset", "replicationcontroller"},
	})
	kube, err := client.New(c.Config, client.Options{})
	requireNoError(t, err)

	testCases := make([]*testCase, *workloadCount)
	for i := range testCases {
		testCases[i] = &testCase{workload: generateWorkload(*workloadSeed, i)}
	}
	for batch := range slices.Chunk(testCases, batchSize) {
		requireNoError(t, testbed{kube}.run(t.Context(), batch))
		for _, tc := range batch {
			tc.findings = validateWorkload(t, tc.workload)
			if !tc.isConsistent() && tc.explainDifference() == "" {
				t.Errorf("seed %d: %s", *workloadSeed, tc)
			}
		}
		t.Logf("compared up to %s", batch[len(batch)-1].namespace.Name)
	}
	summarizeResults(t, testCases)
}

func (s testbed) run(ctx context.Context, batch []*testCase) error {
	if err := forEach(ctx, batch, func(ctx context.Context, tc *testCase) error { return s.createNodes(ctx, tc.workload) }); err != nil {
		return err
	}
	if err := s.waitForSchedulerCaches(ctx, "before-"+batch[0].namespace.Name); err != nil {
		return err
	}
	return forEach(ctx, batch, func(ctx context.Context, tc *testCase) (err error) {
		if tc.observed, err = s.observeWorkload(ctx, tc.workload); err != nil {
			return err
		}
		return s.deleteWorkload(ctx, tc.workload)
	})
}

func forEach(ctx context.Context, batch []*testCase, do func(context.Context, *testCase) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrency)
	for _, tc := range batch {
		group.Go(func() error {
			if err := do(ctx, tc); err != nil {
				return fmt.Errorf("%w\n%s", err, tc.formatManifest())
			}
			return nil
		})
	}
	return group.Wait()
}

func validateWorkload(t *testing.T, w *workload) field.ErrorList {
	t.Helper()
	policy, err := validate.ParsePolicy(fmt.Appendf(nil,
		"rules: [{name: spread, antiAffinity: {required: true, topologyKeys: [%s]}}]", strings.Join(w.topologyKeys, ", ")))
	requireNoError(t, err)
	snapshot, err := validate.Snapshot(w.namespace)
	requireNoError(t, err)
	validator, err := validate.New(policy, validate.WithCluster(snapshot))
	requireNoError(t, err)
	result, err := validator.Check(t.Context(), w.object)
	requireNoError(t, err)
	return result.Errors()
}

func (tc *testCase) classifyFindings() checkResult {
	switch {
	case len(tc.findings) == 0:
		return passed
	case slices.ContainsFunc(tc.findings, func(e *field.Error) bool {
		return e.Origin == affinity.ReasonSelectorInvalid || e.Origin == affinity.ReasonTermInvalid
	}):
		return deniedInvalid
	}
	return denied
}

func (tc *testCase) isConsistent() bool {
	return slices.Contains(expectedOutcomes[tc.classifyFindings()], tc.observed.outcome)
}

// explainDifference returns why kubevet's result is correct although the outcome is not the expected one, or "".
func (tc *testCase) explainDifference() string {
	switch result := tc.classifyFindings(); {
	case result == denied && tc.observed.outcome == separated:
		return explainDenial(tc.workload, tc.observed)
	case result == passed && tc.observed.outcome == confined:
		return explainConfinedPass(tc.workload, tc.observed)
	}
	return ""
}

func (tc *testCase) String() string {
	return fmt.Sprintf("kubevet and Kubernetes disagree\nkubevet: %s %v\nKubernetes: %s %s\n%s",
		tc.classifyFindings(), tc.findings, tc.observed.outcome, tc.observed.message, tc.formatManifest())
}

func (w *workload) getKind() string { return reflect.TypeOf(w.object).Elem().Name() }

func (w *workload) formatManifest() string {
	text, err := yaml.Marshal(w.object)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("# %s, topology keys %v, namespace labels %v\n%s", w.getKind(), w.topologyKeys, w.namespace.Labels, text)
}

// summarizeResults logs the result, and fails a run with too few cases of each outcome.
func summarizeResults(t *testing.T, testCases []*testCase) {
	t.Helper()
	rows, agreed := map[string]int{}, map[checkResult]int{}
	for _, tc := range testCases {
		rows[strings.TrimSuffix(fmt.Sprintf("result: %s; %s; %s", tc.classifyFindings(), tc.observed.outcome, tc.explainDifference()), "; ")]++
		rows["kind: "+tc.getKind()]++
		for _, finding := range tc.findings {
			rows["finding: "+finding.Origin]++
		}
		if tc.isConsistent() {
			agreed[tc.classifyFindings()]++
		}
	}
	for _, row := range slices.Sorted(maps.Keys(rows)) {
		t.Logf("%5d  %s", rows[row], row)
	}
	for v, percent := range map[checkResult]int{passed: 20, denied: 20, deniedInvalid: 2} {
		if agreed[v]*100 < percent*len(testCases) {
			t.Errorf("%d of %d workloads were %s and %s, expected at least %d%%", agreed[v], len(testCases), v, expectedOutcomes[v], percent)
		}
	}
}
