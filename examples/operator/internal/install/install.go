// Package install derives from a policy the objects that install the operator. It needs no cluster.
package install

import (
	"fmt"
	"io"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/yaml"

	"github.com/kubevet/kubevet/validate"
)

// These are shared by the server and its manifests.
const (
	// Name is that of every object in the operator's namespace, its Lease included.
	Name         = "kubevet"
	ValidatePath = "/validate"
	MutatePath   = "/mutate"
	CertDir      = "/etc/kubevet/tls"
	WebhookPort  = 9443
	HealthPort   = 8081
)

// Installation is one operator with its policy and, during a policy change, an alternate.
type Installation struct {
	Namespace string
	Audit     bool
	// AlternatePath may be empty.
	PolicyPath, AlternatePath string

	// Files is the content at those paths, and Policy the parsed form of the first.
	Files  Files
	Policy validate.Policy
	// Alternate is nil, or has the policy for [validate.WithAlternate]. The RBAC and the registration serve both.
	Alternate *Installation

	// offline only says what the policy covers.
	offline *validate.Validator
}

// Load validates the installation's settings, and returns a copy with the policies at its paths.
func (in *Installation) Load() (*Installation, error) {
	if err := validateNamespace(in.Namespace); err != nil {
		return nil, err
	}
	files, err := in.ReadFiles()
	if err != nil {
		return nil, err
	}
	return in.WithFiles(files)
}

// WithFiles returns a copy of the installation with the policies of files.
func (in *Installation) WithFiles(files Files) (*Installation, error) {
	policy, err := validate.ParsePolicy([]byte(files.Policy))
	if err != nil {
		return nil, err
	}
	// A policy with mustExist is rejected without a Cluster.
	empty, err := validate.Snapshot()
	if err != nil {
		return nil, err
	}
	offline, err := validate.New(policy, validate.WithCluster(empty))
	if err != nil {
		return nil, err
	}
	updated := *in
	updated.Files, updated.Policy, updated.Alternate, updated.offline = files, policy, nil, offline
	if files.HasAlternate {
		if updated.Alternate, err = in.WithFiles(Files{Policy: files.Alternate}); err != nil {
			return nil, fmt.Errorf("the alternate policy: %w", err)
		}
	}
	return &updated, nil
}

// ListLookups returns the kinds that admission looks up under the policy or its alternate. A kind may occur twice.
func (in *Installation) ListLookups() []validate.Kind {
	if in.Alternate == nil {
		return in.offline.Lookups()
	}
	return append(in.offline.Lookups(), in.Alternate.ListLookups()...)
}

// ListFallbackClasses returns the fallback StorageClasses of the policy and its alternate, sorted and without duplicates.
func (in *Installation) ListFallbackClasses() (classes []string) {
	for _, rule := range in.Policy.Rules {
		if rule.Storage != nil && rule.Storage.FallbackStorageClass != "" {
			classes = append(classes, rule.Storage.FallbackStorageClass)
		}
	}
	if in.Alternate != nil {
		classes = append(classes, in.Alternate.ListFallbackClasses()...)
	}
	slices.Sort(classes)
	return slices.Compact(classes)
}

// NeedsCatalog reports whether the policy validates CRDs, and so needs to know the cluster's built-in APIs. The alternate
// sees only the CRDs that the policy denies, so it needs no catalog otherwise.
func (in *Installation) NeedsCatalog() bool {
	return slices.ContainsFunc(in.Policy.Rules, func(r validate.Rule) bool { return r.CRDShadow != nil })
}

func validateNamespace(name string) error {
	if messages := validation.IsDNS1123Label(name); len(messages) > 0 {
		return fmt.Errorf("%q is not a valid namespace name: %s", name, strings.Join(messages, "; "))
	}
	return nil
}

func newLabels() map[string]string { return map[string]string{"app.kubernetes.io/name": Name} }

func (in *Installation) newNamespacedMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: Name, Namespace: in.Namespace, Labels: newLabels()}
}

// newClusterScopedMeta names objects as DNS names the Service, so that two installations do not collide.
func (in *Installation) newClusterScopedMeta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: Name + "." + in.Namespace + ".svc", Labels: newLabels()}
}

// Write prints objects of k8s.io/api as YAML documents, for kubectl apply.
func Write(w io.Writer, objects []runtime.Object) error {
	for _, obj := range objects {
		gvk, err := apiutil.GVKForObject(obj, scheme.Scheme)
		if err != nil {
			return err
		}
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
		if err != nil {
			return err
		}
		fields["apiVersion"], fields["kind"] = gvk.ToAPIVersionAndKind()
		delete(fields, "status")
		document, err := yaml.Marshal(fields)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", document); err != nil {
			return err
		}
	}
	return nil
}
