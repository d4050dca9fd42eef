package reload

import (
	"context"
	"fmt"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/examples/operator/internal/install"
	"github.com/kubevet/kubevet/examples/operator/internal/live"
	"github.com/kubevet/kubevet/validate"
)

// syncTimeout limits the wait for a policy's caches, without which admission skips the checks that list. It is below
// the 20 seconds after which the liveness probe can restart a pod.
const syncTimeout = 15 * time.Second

// Policy is one loaded version of the policy files.
type Policy struct {
	*install.Installation
	// Validator serves the webhooks.
	Validator *validate.Validator
	// Context is done once another Policy has replaced this one, or the operator stops.
	Context context.Context

	cancel  context.CancelFunc
	options []validate.Option
}

// NewValidator compiles the policy, without its alternate, for another Cluster.
func (p *Policy) NewValidator(cluster validate.Cluster) (*validate.Validator, error) {
	return p.compile(p.Installation, validate.WithCluster(cluster))
}

func (p *Policy) compile(in *install.Installation, options ...validate.Option) (*validate.Validator, error) {
	return validate.New(in.Policy, slices.Concat(p.options, options)...)
}

// admissionCluster gets objects from the API server, and lists them from a cache.
type admissionCluster struct {
	validate.Cluster
	validate.ClusterLister
}

// loadPolicy compiles a policy and its alternate, starts the informers of the kinds that they list, and waits for them to sync.
func (r *Reloader) loadPolicy(ctx context.Context, in *install.Installation) (_ *Policy, err error) {
	p := &Policy{Installation: in, options: slices.Clone(r.options)}
	if in.NeedsCatalog() {
		catalog, err := live.LoadCatalog(ctx, r.cfg)
		if err != nil {
			return nil, err
		}
		p.options = append(p.options, validate.WithCatalog(catalog))
	}
	lists := live.NewCache(r.client, nil)
	withCluster := validate.WithCluster(admissionCluster{r.client, lists})
	var alternate *validate.Validator
	if in.Alternate != nil {
		if alternate, err = p.compile(in.Alternate, withCluster); err != nil {
			return nil, fmt.Errorf("the alternate policy: %w", err)
		}
	}
	if p.Validator, err = p.compile(in, withCluster, validate.WithAlternate(alternate)); err != nil {
		return nil, err
	}
	for _, kind := range in.ListLookups() {
		if kind.List {
			lists.AddKind(kind, live.TrimBookkeeping)
		}
	}
	p.Context, p.cancel = context.WithCancel(ctx)
	go lists.Run(p.Context)
	syncCtx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	lists.WaitForSync(syncCtx)
	return p, nil
}

// findMissingPermissions returns a message for each permission that a policy's lookups need and the operator lacks.
func (r *Reloader) findMissingPermissions(ctx context.Context, in *install.Installation) (missing []string, err error) {
	for _, rule := range in.BuildLookupRules() {
		for _, resource := range rule.Resources {
			for _, verb := range rule.Verbs {
				review, err := r.reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
					ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Group: rule.APIGroups[0], Resource: resource},
				}}, metav1.CreateOptions{})
				if err != nil {
					return nil, fmt.Errorf("reviewing the operator's permissions: %w", err)
				}
				if !review.Status.Allowed {
					missing = append(missing, fmt.Sprintf("the operator has no permission to %s %s", verb, schema.GroupResource{Group: rule.APIGroups[0], Resource: resource}))
				}
			}
		}
	}
	return missing, nil
}
