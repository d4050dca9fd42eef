package e2e

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// runConcurrently calls run count times at once, and returns the errors that are not nil.
func runConcurrently(count int, run func() error) (errs []error) {
	results := make(chan error, count)
	for range count {
		go func() { results <- run() }()
	}
	for range count {
		if err := <-results; err != nil {
			errs = append(errs, err)
		}
	}
	return errs
}

// scaleUpAsDryRun scales a Deployment to 2 replicas, for which antiAffinity looks it up.
func (s *scenario) scaleUpAsDryRun(c client.Client, name string) error {
	return c.SubResource("scale").Patch(s.Context(), &appsv1.Deployment{Namespace: s.namespace, Name: name},
		client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 2}}`)),
		&client.SubResourcePatchOptions{DryRun: []string{"All"}, SubResourceBody: new(autoscalingv1.Scale)})
}

// grantNamespaceAccess lets user manage the workloads of the scenario's namespace, and nothing else.
func (s *scenario) grantNamespaceAccess(user string) {
	s.Helper()
	s.expectAllowed(
		newRequest("create role tenant --verb=* --resource=pods,pvc,deployments,deployments/scale,replicasets,statefulsets,statefulsets/scale,jobs,hpa"),
		newRequest("create rolebinding tenant --role=tenant --user="+user),
	)
	s.waitForPermission(user, authorizationv1.ResourceAttributes{Namespace: s.namespace, Verb: "create", Resource: "pods"})
}

func (s *scenario) newServiceAccountClient() client.Client {
	s.Helper()
	cfg := rest.CopyConfig(cluster.Config)
	cfg.QPS, cfg.Impersonate.UserName = -1, "system:serviceaccount:"+s.namespace+":deployer"
	s.grantNamespaceAccess(cfg.Impersonate.UserName)
	c, err := client.New(cfg, client.Options{Mapper: admin.RESTMapper()})
	s.requireNoError(err)
	return c
}

// applyFlowSchema returns once the API server has processed the FlowSchema named name.
func (s *scenario) applyFlowSchema(name, document string) {
	s.Helper()
	s.applyClusterScoped(document)
	s.expectAllowed(newRequest("wait --for=condition=Dangling=False flowschema/" + name))
}

// A small priority level stands in for workload-low, so that 30 requests fill it on any machine.
func TestFlowSchemaKeepsLookupsOutOfTheRequestersQueue(t *testing.T) {
	const requestCount = 30
	s := newScenario(t)
	s.expectAllowed(newApply(formatDeployment("web", 1, formatSpread("web"))))
	s.enforcePolicy("rules:" + antiAffinityRule)
	deployer := s.newServiceAccountClient()
	scaleUp := func() error { return s.scaleUpAsDryRun(deployer, "web") }

	const apiVersion = "flowcontrol.apiserver.k8s.io/v1"
	s.applyClusterScoped(formatManifest(apiVersion, "PriorityLevelConfiguration", "small",
		"type: Limited, limited: {nominalConcurrencyShares: 4, borrowingLimitPercent: 0, limitResponse: {type: Queue, queuing: {queues: 1, handSize: 1}}}"))
	s.applyFlowSchema("small", formatManifest(apiVersion, "FlowSchema", "small", `priorityLevelConfiguration: {name: small}, matchingPrecedence: 8999,
  rules: [{resourceRules: [{verbs: ["*"], apiGroups: [apps], resources: ["*"], namespaces: [`+s.namespace+`]}], subjects: [
    {kind: ServiceAccount, serviceAccount: {namespace: `+s.namespace+`, name: deployer}},
    {kind: ServiceAccount, serviceAccount: {namespace: `+s.operator.namespace+`, name: kubevet}}]}]`))
	s.waitUntil(func() error {
		if errs := runConcurrently(requestCount, scaleUp); len(errs) == 0 || !strings.Contains(errs[0].Error(), "deadline exceeded") {
			return fmt.Errorf("without the FlowSchema: got %v, expected lookups to time out", errs)
		}
		return nil
	})

	s.applyFlowSchema(s.operator.getWebhookName(), s.runPrintCommand("flowschema"))
	s.requireNoError(errors.Join(runConcurrently(requestCount, scaleUp)...))
}

// pausableWriter blocks while its lock is held for writing.
type pausableWriter struct {
	io.Writer
	lock *sync.RWMutex
}

func (w pausableWriter) Write(data []byte) (int, error) {
	w.lock.RLock()
	defer w.lock.RUnlock()
	return w.Writer.Write(data)
}

// proxyAPIServer routes the operator's later connections through a proxy, which forwards nothing while pause is locked.
func (s *scenario) proxyAPIServer() (pause sync.Locker) {
	s.Helper()
	listener, err := net.Listen("tcp", loopback+":0")
	s.requireNoError(err)
	s.Cleanup(func() { _ = listener.Close() })
	address, lock := strings.Trim(strings.TrimPrefix(cluster.Config.Host, "https://"), "/"), new(sync.RWMutex)
	forward := func(to, from net.Conn) {
		_, _ = io.Copy(pausableWriter{to, lock}, from)
		_ = to.Close()
	}
	go func() {
		for downstream, err := listener.Accept(); err == nil; downstream, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", address); err == nil {
				go forward(upstream, downstream)
				go forward(downstream, upstream)
			}
		}
	}()
	kubeconfig, err := os.ReadFile(s.operator.kubeconfig)
	s.requireNoError(err)
	s.requireNoError(os.WriteFile(s.operator.kubeconfig, bytes.ReplaceAll(kubeconfig, []byte(address), []byte(listener.Addr().String())), 0o600))
	return lock
}

// If the first lookups waited for each other's discovery, the last would outlast waitTimeout.
func TestLookupTimeoutBoundsConcurrentFirstLookups(t *testing.T) {
	const reviewCount = 150
	s := newScenario(t)
	s.prepareOperator("rules:"+antiAffinityRule, "-audit=false")
	s.applyRBAC(s.runPrintCommand("rbac"))
	pause := s.proxyAPIServer()
	r := s.startReplica("-lookup-timeout=1s")
	pause.Lock()
	defer pause.Unlock()

	roots, err := cert.NewPool(filepath.Join(workDir, "tls.crt"))
	s.requireNoError(err)
	webhook := &http.Client{Timeout: waitTimeout, Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}}
	defer webhook.CloseIdleConnections()
	review := `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "UPDATE",
		"namespace": "shop", "name": "web", "kind": {"group": "autoscaling", "version": "v1", "kind": "Scale"},
		"resource": {"group": "apps", "version": "v1", "resource": "deployments"}, "subResource": "scale",
		"object": {"spec": {"replicas": 3}}, "oldObject": {"spec": {"replicas": 1}}}}`
	s.requireNoError(errors.Join(runConcurrently(reviewCount, func() error {
		response, err := webhook.Post("https://"+r.webhook+"/validate", "application/json", strings.NewReader(review))
		if err != nil {
			return err
		}
		body, err := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusInternalServerError || !strings.Contains(string(body), "deadline exceeded") {
			err = fmt.Errorf("got %s: %s, expected a lookup timeout", response.Status, body)
		}
		return errors.Join(err, response.Body.Close())
	})...))
}

func TestGaugeIsCompleteBeforeTheEvents(t *testing.T) {
	const objectCount, claimCount = 150, 10
	s := newScenario(t)
	class := newUniqueName("class")
	var claims []string
	for i := range claimCount {
		claims = append(claims, fmt.Sprintf("{metadata: {name: data-%d}, spec: {%s}}", i, formatClaimSpec(class)))
	}
	for range objectCount {
		obj := s.parseManifest(formatManifest("apps/v1", "StatefulSet", newUniqueName("db"),
			formatReplicatedSpec("db", 0)+", volumeClaimTemplates: ["+strings.Join(claims, ", ")+"]"))
		obj.SetNamespace(s.namespace)
		s.requireNoError(admin.Create(s.Context(), obj))
	}
	s.prepareOperator("rules: [{name: classes, storage: {deniedStorageClasses: [" + class + "]}}]")
	s.applyRBAC(s.runPrintCommand("rbac"))
	s.waitForViolations(s.startReplica(), s.namespace, fmt.Sprint("StatefulSet.apps classes storageClassDenied deny ", objectCount))
	if count := len(s.listEvents(s.namespace, client.MatchingFields{"reason": "PolicyViolation"})); count > (objectCount-1)*claimCount {
		t.Errorf("the gauge was complete only after %d Events", count)
	}
}
