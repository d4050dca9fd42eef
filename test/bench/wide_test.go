package bench

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func BenchmarkWide(b *testing.B) { benchmarkRows(b, listWideRows()) }
func TestWide(t *testing.T)      { testRows(t, listWideRows()) }

// objectFactory makes a small or a large object.
type objectFactory func(large bool) runtime.Object

// variantFactory makes the variant that is timed on an object.
type variantFactory func(name string, obj runtime.Object) variant

func listWideRows() []row {
	check := func(name string, obj runtime.Object) variant {
		return newCheckVariant(name, newAllRulesValidator(), obj, nil)
	}
	rewrite := func(name string, obj runtime.Object) variant {
		return newRewriteVariant(name, newAllRulesValidator(), obj)
	}
	admit := func(name string, obj runtime.Object) variant {
		return newAdmissionVariant(name, newAllRulesValidator().Admit, newRequest(obj, nil))
	}
	admitUpdate := func(name string, obj runtime.Object) variant {
		return newAdmissionVariant(name, newAllRulesValidator().Admit, newRequest(obj, obj))
	}
	mutate := func(name string, obj runtime.Object) variant {
		return newAdmissionVariant(name, newAllRulesValidator().Mutate, newRequest(obj, nil))
	}
	tooMany := func(large bool) runtime.Object { return withReplicas(newSizedDeployment(large), 5) }
	deployments := func(large bool) runtime.Object { return newSizedDeployment(large) }

	var rows []row
	add := func(name, expected string, c variantFactory, in objectFactory) {
		rows = append(rows, row{name, expected, func() []variant {
			return []variant{newSizedVariant("size=small", c, in(false)), newSizedVariant("size=large", c, in(true))}
		}})
	}
	addBothForms := func(name, expected string, c variantFactory, in objectFactory) {
		add(name+", typed", expected, c, in)
		add(name+", unstructured", expected, c, func(large bool) runtime.Object { return toUnstructured(in(large)) })
	}
	addBothForms("Check Deployment", pass, check, deployments)
	addBothForms("Check failing Deployment", fail, check, tooMany)
	addBothForms("Check StatefulSet", pass, check, newStatefulSetFactory(allowedClass))
	addBothForms("Check KubeadmControlPlane", pass, check, newSizedControlPlane)
	addBothForms("Check CRD", pass, check, newSizedCRD)
	addBothForms("Rewrite StatefulSet", rewritten, rewrite, newStatefulSetFactory(deniedClass))
	add("Admit Deployment update", allowed, admitUpdate, deployments)
	add("Admit Deployment update, old violation", allowed, admitUpdate, tooMany)
	add("Admit failing Deployment", denied, admit, tooMany)
	add("Admit CRD", allowed, admit, newSizedCRD)
	add("Mutate StatefulSet", rewritten, mutate, newStatefulSetFactory(deniedClass))
	add("Mutate StatefulSet, nothing to do", allowed, mutate, newStatefulSetFactory(allowedClass))

	rows = append(rows,
		newCountedRow("ParsePolicy", fail, "rules", newParsePolicyVariant, 1, 50),
		newCountedRow("New", fail, "rules", newConstructorVariant, 1, 50),
		newCountedRow("MergeV2", merged, "CRDs", newMergeV2Variant, 3, 300),
		newCountedRow("MergeV3", merged, "CRDs", newMergeV3Variant, 3, 300))
	return rows
}

// newCountedRow has a variant for each number of some unit.
func newCountedRow(name, expected, unit string, newVariantOfSize func(name string, n int) variant, counts ...int) row {
	return row{name, expected, func() (variants []variant) {
		for _, n := range counts {
			variants = append(variants, newVariantOfSize(fmt.Sprintf("%s=%d", unit, n), n))
		}
		return variants
	}}
}

func newSizedVariant(name string, c variantFactory, obj runtime.Object) variant {
	v := c(name, obj)
	v.reportMetrics = func(b *testing.B) { b.ReportMetric(float64(len(encodeJSON(obj))), "input-B") }
	return v
}

func newSizedDeployment(large bool) *appsv1.Deployment {
	d := newDeployment()
	if large {
		enlargePod(&d.Spec.Template)
	}
	return d
}

func newStatefulSetFactory(class string) objectFactory {
	return func(large bool) runtime.Object {
		if !large {
			return newStatefulSet(2, class)
		}
		s := newStatefulSet(12, class)
		enlargePod(&s.Spec.Template)
		return s
	}
}

func newSizedControlPlane(large bool) runtime.Object {
	kcp := newControlPlane()
	if large {
		kcp.Spec.KubeadmConfigSpec.PreKubeadmCommands = generateItems(500, func(i string) string {
			return "echo 'net.ipv4.conf.eth" + i + ".rp_filter = 0' >> /etc/sysctl.d/90-kubernetes.conf"
		})
	}
	return kcp
}

func newSizedCRD(large bool) runtime.Object {
	if large {
		return newLargeCRD()
	}
	return newSmallCRD()
}

// enlargePod gives a pod the sidecars, settings and volumes of a big Helm chart.
func enlargePod(pod *corev1.PodTemplateSpec) {
	addLabels(pod.Labels, 15)
	pod.Spec.Volumes = generateItems(30, func(i string) corev1.Volume {
		return corev1.Volume{Name: "secret-" + i, Secret: &corev1.SecretVolumeSource{SecretName: "secret-" + i}}
	})
	template := pod.Spec.Containers[0]
	template.Env = generateItems(60, func(i string) corev1.EnvVar { return corev1.EnvVar{Name: "FEATURE_SETTING_" + i, Value: "enabled"} })
	template.VolumeMounts = generateItems(30, func(i string) corev1.VolumeMount {
		return corev1.VolumeMount{Name: "secret-" + i, MountPath: "/etc/secrets/" + i, ReadOnly: true}
	})
	containers := generateItems(12, func(i string) corev1.Container {
		c := *template.DeepCopy()
		c.Name += i
		return c
	})
	pod.Spec.InitContainers, pod.Spec.Containers = containers[:4], containers[4:]
}

func addLabels(labels map[string]string, n int) {
	for _, key := range generateItems(n, func(i string) string { return "example.com/label-" + i }) {
		labels[key] = "value"
	}
}
