// Package kubebuilder shows kubevet in the webhooks of your own CRD: built-in checks and a check of your own under one
// policy.
package kubebuilder

import (
	"context"
	_ "embed"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubevet/kubevet/validate"
)

//go:embed policy.yaml
var policyFile []byte

// The paths of the webhooks. controller-runtime derives ValidatePath from the kind.
const (
	ValidatePath      = "/validate-db-example-com-v1-database"
	ValidateScalePath = ValidatePath + "-scale"
	MutatePath        = "/mutate-db-example-com-v1-database"
)

// SetupWebhooks registers the webhooks of [Database], which must be in the manager's scheme. To validate /scale against
// the Database's pods, options must have [validate.WithCluster].
func SetupWebhooks(mgr ctrl.Manager, options ...validate.Option) error {
	v, err := NewValidator(append(options, validate.WithScheme(mgr.GetScheme()))...)
	if err != nil {
		return err
	}
	// A controller-runtime defaulter is not given the old object, and a validator cannot decode a Scale.
	mgr.GetWebhookServer().Register(MutatePath, v.MutateHandler())
	mgr.GetWebhookServer().Register(ValidateScalePath, v.AdmitHandler())

	validator := validate.NewAdapter[*Database, admission.Warnings](v).WithRequest(admission.RequestFromContext)
	return ctrl.NewWebhookManagedBy(mgr, &Database{}).WithValidator(validator).Complete()
}

// NewValidator returns the validator of policy.yaml.
func NewValidator(options ...validate.Option) (*validate.Validator, error) {
	policy, err := validate.ParsePolicy(policyFile)
	if err != nil {
		return nil, err
	}
	databases := validate.Kind{Group: GroupVersion.Group, Kind: "Database", Resource: "databases"}
	return validate.New(policy, append(options, validate.WithCheck("imageRegistry", databases, checkImageRegistry))...)
}

type imageRegistryConfig struct {
	Prefix string `json:"prefix"`
}

func checkImageRegistry(_ context.Context, db *Database, config imageRegistryConfig) (errs field.ErrorList, _ error) {
	for i, container := range db.Spec.Pod.Spec.Containers {
		if !strings.HasPrefix(container.Image, config.Prefix) {
			path := field.NewPath("spec", "pod", "spec", "containers").Index(i).Child("image")
			errs = append(errs, field.Invalid(path, container.Image, "must start with "+config.Prefix))
		}
	}
	return errs, nil
}
