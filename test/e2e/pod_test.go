package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pod simulates a pod of the printed Deployment, since there is no kubelet.
type pod struct {
	*replica
	volumeDir string
}

func (o *operator) getKey() client.ObjectKey {
	return client.ObjectKey{Namespace: o.namespace, Name: "kubevet"}
}

// applyManifest applies all that the manifest command prints, but does not leave its FlowSchema to other tests.
func (s *scenario) applyManifest(flags ...string) {
	s.Helper()
	s.applyRBAC(s.runPrintCommand("manifest", append(flags, "-image=example.com/kubevet")...))
	s.expectAllowed(newRequest("delete flowschema", s.operator.getWebhookName()))
}

// startPod runs the stored Deployment's container, with its arguments and its ConfigMap.
func (s *scenario) startPod(hasMetrics bool) *pod {
	s.Helper()
	var d appsv1.Deployment
	s.requireNoError(admin.Get(s.Context(), s.operator.getKey(), &d))
	p := &pod{replica: s.newReplica(), volumeDir: filepath.Join(s.dir, newUniqueName("volume"))}
	s.syncVolume(p)
	container := d.Spec.Template.Spec.Containers[0]
	var args []string
	for _, arg := range container.Args {
		args = append(args, strings.Replace(arg, container.VolumeMounts[0].MountPath, p.volumeDir, 1))
	}
	if hasMetrics {
		args = append(args, "-metrics-address="+p.metrics)
	}
	s.launchReplica(p.replica, args)
	return p
}

// syncVolume gives one pod the stored ConfigMap. As the kubelet does, it replaces all files at once.
func (s *scenario) syncVolume(p *pod) {
	s.Helper()
	var configMap corev1.ConfigMap
	dir := filepath.Join(s.dir, newUniqueName("data"))
	s.requireNoError(errors.Join(admin.Get(s.Context(), s.operator.getKey(), &configMap), os.Mkdir(dir, 0o700)))
	for name, content := range configMap.Data {
		s.requireNoError(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	s.replaceLink(p.volumeDir, dir)
}

// service simulates the Service, and lets a test choose the pod that gets each webhook's calls.
type service struct {
	address              string
	mutating, validating atomic.Pointer[pod]
}

func (s *scenario) startService(first *pod) *service {
	s.Helper()
	certificate, err := tls.LoadX509KeyPair(filepath.Join(workDir, "tls.crt"), filepath.Join(workDir, "tls.key"))
	s.requireNoError(err)
	roots := x509.NewCertPool()
	roots.AddCert(certificate.Leaf)
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}

	svc := new(service)
	svc.mutating.Store(first)
	svc.validating.Store(first)
	server := httptest.NewUnstartedServer(&httputil.ReverseProxy{Transport: transport, Rewrite: func(req *httputil.ProxyRequest) {
		target := svc.validating.Load()
		if req.In.URL.Path == "/mutate" {
			target = svc.mutating.Load()
		}
		req.Out.URL.Scheme, req.Out.URL.Host = "https", target.webhook
	}})
	server.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	server.StartTLS()
	s.Cleanup(server.Close)
	s.Cleanup(transport.CloseIdleConnections)
	svc.address = server.Listener.Addr().String()
	return svc
}

// runWithEachRouting calls write once for each pair of a mutating and a validating pod.
func (svc *service) runWithEachRouting(pods []*pod, write func() error) (err error) {
	for _, mutating := range pods {
		for _, validating := range pods {
			svc.mutating.Store(mutating)
			svc.validating.Store(validating)
			err = errors.Join(err, write())
		}
	}
	return err
}
