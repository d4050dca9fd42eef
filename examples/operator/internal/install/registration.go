package install

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/cert"

	"github.com/kubevet/kubevet/validate"
)

// RegistrationOptions say how the API server reaches and trusts the operator.
type RegistrationOptions struct {
	// URL is where the operator listens. Empty means its Service.
	URL string
	// CABundle is the PEM of the CA that signed the serving certificate. It may be nil with Certificate.
	CABundle []byte
	// Certificate names a cert-manager Certificate in the operator's namespace, whose CA is injected.
	Certificate string
	// ExemptNamespaces are exempt besides the operator's own.
	ExemptNamespaces []string
}

// BuildRegistration returns both webhook configurations. The operator's own namespace is always exempt, so that it can be
// fixed while it is down.
//
// A configuration with no webhook is returned too, so that applying it unregisters what an earlier policy needed.
func (in *Installation) BuildRegistration(options RegistrationOptions) ([]runtime.Object, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	meta := in.newClusterScopedMeta()
	var caBundle []byte
	if options.Certificate != "" {
		meta.Annotations = map[string]string{"cert-manager.io/inject-ca-from": in.Namespace + "/" + options.Certificate}
	}
	if options.Certificate == "" || options.CABundle != nil {
		var err error
		if caBundle, err = extractCertificates(options.CABundle); err != nil {
			return nil, fmt.Errorf("reading the CA certificate: %w", err)
		}
	}
	mutating, validating := in.buildConfigurations(options.ExemptNamespaces, func(path string) registrationv1.WebhookClientConfig {
		client := registrationv1.WebhookClientConfig{CABundle: caBundle}
		if options.URL != "" {
			client.URL = new(strings.TrimSuffix(options.URL, "/") + path)
		} else {
			client.Service = &registrationv1.ServiceReference{Namespace: in.Namespace, Name: Name, Path: &path}
		}
		return client
	})
	mutating.ObjectMeta, validating.ObjectMeta = meta, meta
	return []runtime.Object{mutating, validating}, nil
}

// buildConfigurations returns the webhooks of the policy, then those of the alternate, which other replicas may enforce.
func (in *Installation) buildConfigurations(exemptNamespaces []string, newClientConfig func(path string) registrationv1.WebhookClientConfig) (
	*registrationv1.MutatingWebhookConfiguration, *registrationv1.ValidatingWebhookConfiguration,
) {
	newEndpoint := func(path string) validate.Endpoint {
		return validate.Endpoint{
			Name: in.newClusterScopedMeta().Name, ClientConfig: newClientConfig(path), ExemptNamespaces: append([]string{in.Namespace}, exemptNamespaces...),
		}
	}
	mutating := in.offline.MutatingWebhookConfiguration(newEndpoint(MutatePath))
	validating := in.offline.ValidatingWebhookConfiguration(newEndpoint(ValidatePath))
	if in.Alternate != nil {
		alternateMutating, alternateValidating := in.Alternate.buildConfigurations(exemptNamespaces, newClientConfig)
		mutating.Webhooks = mergeWebhooks(mutating.Webhooks, alternateMutating.Webhooks, func(w *registrationv1.MutatingWebhook) *string { return &w.Name })
		validating.Webhooks = mergeWebhooks(validating.Webhooks, alternateValidating.Webhooks, func(w *registrationv1.ValidatingWebhook) *string { return &w.Name })
	}
	return mutating, validating
}

// mergeWebhooks appends to own each webhook of alternate that it lacks under any name. A change of only a rule's limits
// or classes thus adds no webhook, and no second call.
func mergeWebhooks[W any](own, alternate []W, getName func(*W) *string) []W {
	merged := slices.Clone(own)
	for _, webhook := range alternate {
		*getName(&webhook) = "alternate." + *getName(&webhook)
		if !slices.ContainsFunc(own, func(renamed W) bool {
			*getName(&renamed) = *getName(&webhook)
			return equality.Semantic.DeepEqual(renamed, webhook)
		}) {
			merged = append(merged, webhook)
		}
	}
	return merged
}

func (o *RegistrationOptions) validate() error {
	for _, namespace := range o.ExemptNamespaces {
		if err := validateNamespace(namespace); err != nil {
			return err
		}
	}
	if u, err := url.Parse(o.URL); o.URL != "" && (err != nil || u.Scheme != "https" || u.Host == "") {
		return fmt.Errorf("the URL must be https://HOST[:PORT], not %q", o.URL)
	}
	return nil
}

// extractCertificates keeps a private key in the same file from being published with the registration.
func extractCertificates(bundle []byte) ([]byte, error) {
	certificates, err := cert.ParseCertsPEM(bundle)
	if err != nil {
		return nil, err
	}
	return cert.EncodeCertificates(certificates...)
}
