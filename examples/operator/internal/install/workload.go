package install

import (
	"fmt"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	policyDir    = "/etc/kubevet/policy"
	policyKey    = "policy.yaml"
	alternateKey = "alternate.yaml"
	tlsSecret    = Name + "-tls"
	metricsPort  = 8080
)

// BuildWorkload returns the policy's ConfigMap and two replicas on different nodes, behind a Service. They expect the serving
// certificate in the Secret kubevet-tls.
func (in *Installation) BuildWorkload(image string, metrics bool) []runtime.Object {
	selector := &metav1.LabelSelector{MatchLabels: newLabels()}
	return []runtime.Object{
		in.newConfigMap(),
		&corev1.Service{ObjectMeta: in.newNamespacedMeta(), Spec: corev1.ServiceSpec{
			Selector: newLabels(), Ports: []corev1.ServicePort{{Name: "webhook", Port: 443, TargetPort: intstr.FromString("webhook")}},
		}},
		&appsv1.Deployment{ObjectMeta: in.newNamespacedMeta(), Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(2)), Selector: selector, Template: in.newPodTemplate(in.newContainer(image, metrics), selector),
		}},
		&policyv1.PodDisruptionBudget{ObjectMeta: in.newNamespacedMeta(), Spec: policyv1.PodDisruptionBudgetSpec{
			Selector: selector, MaxUnavailable: new(intstr.FromInt32(1)), UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		}},
	}
}

func (in *Installation) newConfigMap() *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{ObjectMeta: in.newNamespacedMeta(), Data: map[string]string{}, BinaryData: map[string][]byte{}}
	addFile := func(key, content string) {
		if utf8.ValidString(content) {
			configMap.Data[key] = content
		} else {
			configMap.BinaryData[key] = []byte(content)
		}
	}
	if addFile(policyKey, in.Files.Policy); in.Files.HasAlternate {
		addFile(alternateKey, in.Files.Alternate)
	}
	return configMap
}

func (in *Installation) newPodTemplate(container corev1.Container, selector *metav1.LabelSelector) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		Labels: newLabels(),
		Spec: corev1.PodSpec{
			ServiceAccountName: Name,
			Containers:         []corev1.Container{container},
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(65532)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			TopologySpreadConstraints: []corev1.TopologySpreadConstraint{
				{MaxSkew: 1, TopologyKey: corev1.LabelHostname, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: selector},
			},
			Volumes: []corev1.Volume{
				{Name: "policy", ConfigMap: &corev1.ConfigMapVolumeSource{Name: Name}},
				{Name: "tls", Secret: &corev1.SecretVolumeSource{SecretName: tlsSecret}},
			},
		},
	}
}

func (in *Installation) newContainer(image string, metrics bool) corev1.Container {
	c := corev1.Container{
		Name: Name, Image: image,
		Args: []string{
			"serve", "-policy=" + policyDir + "/" + policyKey, "-alternate-policy=" + policyDir + "/" + alternateKey,
			"-namespace=" + in.Namespace, fmt.Sprint("-audit=", in.Audit),
		},
		Ports:         []corev1.ContainerPort{{Name: "webhook", ContainerPort: WebhookPort}, {Name: "health", ContainerPort: HealthPort}},
		LivenessProbe: newProbe("/healthz"), ReadinessProbe: newProbe("/readyz"),
		// The API server calls a pod for a moment after it is told to stop.
		Lifecycle: &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}},
		// The memory request covers the audit of 10,000 Deployments. There is no limit, because the audit grows with the
		// cluster, and an OOM kill would stop a webhook too.
		Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("200Mi"),
		}},
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
			Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		},
		// The kubelet does not update a file that is mounted with subPath, so the policy would never reload.
		VolumeMounts: []corev1.VolumeMount{
			{Name: "policy", MountPath: policyDir, ReadOnly: true}, {Name: "tls", MountPath: CertDir, ReadOnly: true},
		},
	}
	if metrics {
		c.Args = append(c.Args, fmt.Sprintf("-metrics-address=:%d", metricsPort))
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: "metrics", ContainerPort: metricsPort})
	}
	return c
}

func newProbe(path string) *corev1.Probe {
	return &corev1.Probe{
		HTTPGet:        &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("health")},
		TimeoutSeconds: 5,
	}
}
