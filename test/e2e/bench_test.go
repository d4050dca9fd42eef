package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubevet/kubevet/test/controlplane"
)

// newBenchmarkScenario replaces the shared control plane with one that has no controllers, and so creates no pods.
func newBenchmarkScenario(b *testing.B) *scenario {
	b.Helper()
	own, err := controlplane.Start(controlplane.Options{})
	if err != nil {
		b.Fatal(err)
	}
	sharedCluster, sharedAdmin := cluster, admin
	b.Cleanup(func() {
		cluster, admin = sharedCluster, sharedAdmin
		if err := own.Stop(); err != nil {
			b.Error(err)
		}
	})
	cluster = own
	if admin, err = client.New(own.Config, client.Options{}); err != nil {
		b.Fatal(err)
	}
	return newScenario(b)
}

// createDeployments creates count Deployments, 100 in each namespace. Every second one has no anti-affinity. It returns
// the size of the last as JSON.
func (s *scenario) createDeployments(count int) (sizeBytes int) {
	s.Helper()
	var env []string
	for i := range 22 {
		env = append(env, fmt.Sprintf("{name: SETTING_%d, value: value-of-setting-%[1]d}", i))
	}
	var creates errgroup.Group
	creates.SetLimit(16)
	var obj client.Object
	var namespace string
	for i := range count {
		if i%100 == 0 {
			namespace = s.newNamespace()
		}
		name := newUniqueName("web")
		manifest := formatDeployment(name, 3)
		if i%2 == 1 {
			manifest = formatDeployment(name, 3, formatSpread(name))
		}
		created := s.parseManifest(strings.Replace(manifest, "image: app", "image: app, env: ["+strings.Join(env, ", ")+"]", 1))
		created.SetNamespace(namespace)
		creates.Go(func() error { return admin.Create(s.Context(), created) })
		obj = created
	}
	s.requireNoError(creates.Wait())
	encoded, err := json.Marshal(obj)
	s.requireNoError(err)
	return len(encoded)
}

var peakResidentSet = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// readPeakMemoryMiB needs Linux.
func (s *scenario) readPeakMemoryMiB(r *replica) float64 {
	s.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.cmd.Process.Pid))
	s.requireNoError(err)
	kibibytes, err := strconv.ParseFloat(peakResidentSet.FindStringSubmatch(string(status))[1], 64)
	s.requireNoError(err)
	return kibibytes / 1024
}

// BenchmarkAudit starts the operator with the example policy over 10,000 stored Deployments, of which 5,000 violate it.
// It reports the worst of its iterations.
func BenchmarkAudit(b *testing.B) {
	const deploymentCount = 10_000
	s := newBenchmarkScenario(b)
	sizeBytes := s.createDeployments(deploymentCount)
	policy, err := os.ReadFile(filepath.Join(operatorSource, "policy.yaml"))
	s.requireNoError(err)
	s.prepareOperator(string(policy))
	s.applyRBAC(s.runPrintCommand("rbac"))

	for _, mode := range []struct{ name, watchList string }{{"streamed", "true"}, {"paginated", "false"}} {
		b.Run(mode.name, func(b *testing.B) {
			s := &scenario{TB: b, dir: s.dir, operator: s.operator}
			b.Setenv("KUBE_FEATURE_WatchListClient", mode.watchList)
			var syncSeconds, gaugeSeconds, peakMiB float64
			for b.Loop() {
				startTime := time.Now()
				r := s.startReplica()
				s.waitForWatching(r, "Deployment.apps", 1)
				syncTime := time.Now()
				s.waitUntil(func() error {
					total := 0
					for _, match := range violationSeries.FindAllStringSubmatch(s.getMetrics(r), -1) {
						count, err := strconv.Atoi(match[6])
						s.requireNoError(err)
						total += count
					}
					if total != deploymentCount/2 {
						return fmt.Errorf("the gauge counts %d violations", total)
					}
					return nil
				})
				syncSeconds, gaugeSeconds = max(syncSeconds, syncTime.Sub(startTime).Seconds()), max(gaugeSeconds, time.Since(syncTime).Seconds())
				peakMiB = max(peakMiB, s.readPeakMemoryMiB(r))
				s.stopReplica(r)
			}
			b.ReportMetric(float64(sizeBytes), "B/deployment")
			b.ReportMetric(syncSeconds, "s-to-sync")
			b.ReportMetric(gaugeSeconds, "s-sync-to-gauge")
			b.ReportMetric(peakMiB, "peak-MiB")
		})
	}
}

// BenchmarkConcurrentScale sends 450 valid /scale requests at once from one service account. Each needs a lookup.
func BenchmarkConcurrentScale(b *testing.B) {
	s := newBenchmarkScenario(b)
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))))
	s.enforcePolicy("rules:" + antiAffinityRule)
	deployer := s.newServiceAccountClient()
	countFailures := func(b *testing.B) {
		failureCount := 0
		for b.Loop() {
			failureCount += len(runConcurrently(450, func() error { return s.scaleUpAsDryRun(deployer, "web") }))
		}
		b.ReportMetric(float64(failureCount)/float64(b.N), "failures/op")
	}
	b.Run("default", countFailures)
	s.applyFlowSchema(s.operator.getWebhookName(), s.runPrintCommand("flowschema"))
	b.Run("flowschema", countFailures)
}
