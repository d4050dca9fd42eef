package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/kubevet/kubevet/examples/operator/internal/audit"
	"github.com/kubevet/kubevet/examples/operator/internal/install"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/examples/operator/internal/observe"
	"github.com/kubevet/kubevet/examples/operator/internal/reload"
	"github.com/kubevet/kubevet/validate"
)

type server struct {
	webhookAddress, healthAddress, metricsAddress, certDir string
	lookupTimeout, auditInterval                           time.Duration
}

func newServeCommand(flags *flag.FlagSet) action {
	var s server
	config.RegisterFlags(flags)
	flags.StringVar(&s.webhookAddress, "webhook-address", fmt.Sprintf(":%d", install.WebhookPort), "the `address` of the webhooks")
	flags.StringVar(&s.healthAddress, "health-address", fmt.Sprintf(":%d", install.HealthPort), "the `address` of /healthz and /readyz")
	flags.StringVar(&s.metricsAddress, "metrics-address", "", "the `address` of /metrics, over plain HTTP (default: none)")
	flags.StringVar(&s.certDir, "cert-dir", install.CertDir, "the `directory` of tls.crt and tls.key, which are reloaded when they change")
	flags.DurationVar(&s.lookupTimeout, "lookup-timeout", 3*time.Second, "the timeout of one lookup")
	flags.DurationVar(&s.auditInterval, "audit-interval", 10*time.Minute, "how often the audit validates unchanged objects again")
	return s.serve
}

func (s *server) serve(ctx context.Context, in *install.Installation, _ io.Writer) error {
	if s.lookupTimeout <= 0 {
		return errors.New("-lookup-timeout must be positive")
	}
	if s.auditInterval < time.Second {
		return errors.New("-audit-interval must be at least 1s")
	}
	webhooks, err := s.newWebhookServer()
	if err != nil {
		return err
	}
	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)

	cfg, err := config.GetConfig()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	client, err := live.NewClient(cfg, s.lookupTimeout)
	if err != nil {
		return err
	}
	observer, err := observe.New(logger, metrics.Registry)
	if err != nil {
		return err
	}
	policies, err := reload.New(ctx, cfg, client, in, metrics.Registry, validate.WithObserver(observer.ObserveDecision))
	if err != nil {
		return err
	}
	webhooks.Register(install.ValidatePath, observer.MeasureLatency(observe.Validating, func(w http.ResponseWriter, req *http.Request) {
		policies.Current().Validator.AdmitHandler().ServeHTTP(w, req)
	}))
	webhooks.Register(install.MutatePath, observer.MeasureLatency(observe.Mutating, func(w http.ResponseWriter, req *http.Request) {
		policies.Current().Validator.MutateHandler().ServeHTTP(w, req)
	}))

	mgr, err := s.newManager(cfg, webhooks)
	if err != nil {
		return err
	}
	if err := mgr.Add(policies); err != nil {
		return err
	}
	if in.Audit {
		if err := s.addAudit(mgr, client, policies); err != nil {
			return err
		}
	}
	return mgr.Start(ctx)
}

func (s *server) newWebhookServer() (webhook.Server, error) {
	host, portText, err := net.SplitHostPort(s.webhookAddress)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || port == 0 {
		return nil, fmt.Errorf("-webhook-address must be HOST:PORT or :PORT, not %q", s.webhookAddress)
	}
	return webhook.NewServer(webhook.Options{Host: host, Port: int(port), CertDir: s.certDir}), nil
}

// newManager returns a manager without leader election. Only the audit is elected, and readiness does not depend on it.
func (s *server) newManager(cfg *rest.Config, webhooks webhook.Server) (ctrl.Manager, error) {
	metricsOptions := metricsserver.Options{BindAddress: s.metricsAddress}
	if s.metricsAddress == "" {
		// To controller-runtime, empty means every interface.
		metricsOptions.BindAddress = "0"
	}
	mgr, err := ctrl.NewManager(cfg, ctrl.Options{WebhookServer: webhooks, HealthProbeBindAddress: s.healthAddress, Metrics: metricsOptions})
	if err != nil {
		return nil, err
	}
	return mgr, errors.Join(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()),
	)
}

func (s *server) addAudit(mgr ctrl.Manager, client *live.Client, policies *reload.Reloader) error {
	auditor, err := audit.New(mgr.GetConfig(), client, s.auditInterval, metrics.Registry)
	if err != nil {
		return err
	}
	runAudit := func(ctx context.Context, policy *reload.Policy) {
		if err := auditor.Run(ctx, policy.NewValidator); err != nil {
			log.FromContext(ctx).Error(err, "Cannot audit the policy")
		}
	}
	lease := types.NamespacedName{Namespace: policies.Current().Namespace, Name: install.Name}
	return mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		return audit.RunAsLeader(ctx, mgr.GetConfig(), lease, func(ctx context.Context) { policies.RunForEachPolicy(ctx, runAudit) })
	}))
}
