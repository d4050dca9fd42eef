package validate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
)

const (
	// controllerManager is the user of every controller, unless they have service accounts of their own.
	controllerManager = "system:kube-controller-manager"
	controllerPrefix  = "system:serviceaccount:kube-system:"
)

var autoscalerControllers = []string{controllerPrefix + "horizontal-pod-autoscaler", controllerManager}

func isAutoscalerController(username string) bool {
	return slices.Contains(autoscalerControllers, username)
}

// isReplicaSetController reports whether k is ReplicaSet, and username a controller that may write any.
func (v *Validator) isReplicaSetController(k *kindRules, username string) bool {
	return k.Kind == kind.ReplicaSet && slices.Contains(v.replicaSetControllers, username)
}

var allTemplateSources = []*kind.Kind{
	kind.Pod, kind.Deployment, kind.ReplicaSet, kind.ReplicationController, kind.StatefulSet, kind.DaemonSet, kind.Job, kind.CronJob,
}

// templateController creates Pods, Jobs or claims from the templates of its source kinds.
type templateController struct {
	username string
	sources  []*kind.Kind
}

var templateControllers = []templateController{
	{controllerPrefix + "replicaset-controller", []*kind.Kind{kind.ReplicaSet, kind.Deployment}},
	{controllerPrefix + "replication-controller", []*kind.Kind{kind.ReplicationController}},
	{controllerPrefix + "statefulset-controller", []*kind.Kind{kind.StatefulSet}},
	{controllerPrefix + "daemon-set-controller", []*kind.Kind{kind.DaemonSet}},
	{controllerPrefix + "job-controller", []*kind.Kind{kind.Job, kind.CronJob}},
	{controllerPrefix + "cronjob-controller", []*kind.Kind{kind.CronJob}},
	{controllerPrefix + "ephemeral-volume-controller", allTemplateSources},
	{controllerManager, allTemplateSources},
}

// isTemplateValidated reports whether a check of r validates every template from which controller creates objects of k.
func (v *Validator) isTemplateValidated(r *rule, c check, k *kind.Kind, controller *templateController) bool {
	if k != kind.Pod && k != kind.Job && k != kind.PersistentVolumeClaim || r.HasNames() {
		return false
	}
	sources := controller.sources
	if slices.Contains(sources, kind.ReplicaSet) {
		// A custom kind's controller may copy its pod template into ReplicaSets, which no rule validates.
		for _, custom := range v.kinds {
			if hasTemplate, _ := custom.Has(func(c *kind.Component) bool { return c.Template != nil }); hasTemplate && custom.Declared {
				sources = append(slices.Clip(sources), custom.Kind)
			}
		}
	}
	return !slices.ContainsFunc(sources, func(source *kind.Kind) bool { return !r.validatesKind(c, source) })
}

// exemption says whether the current check only warns the requester, who acts for an object that the check validates.
type exemption uint8

const (
	exemptionUnknown exemption = iota
	notExempt
	exempt
	// exemptByTemplate is a Kubernetes controller that creates an object from a template.
	exemptByTemplate
	// exemptByOwner is a custom kind's controller that writes an object which that kind owns.
	exemptByOwner
)

func (e *evaluation) isExempt() bool {
	if e.exemption == exemptionUnknown {
		e.exemption = e.findExemption(e.rule, e.check)
	}
	return e.exemption != notExempt
}

func (e *evaluation) findExemption(r *rule, c check) exemption {
	username := e.request.Username
	i := slices.IndexFunc(templateControllers, func(controller templateController) bool { return controller.username == username })
	if i >= 0 && e.oldSource.IsAbsent() && e.v.isTemplateValidated(r, c, e.kind.Kind, &templateControllers[i]) {
		return exemptByTemplate
	}
	for _, owner := range e.v.kinds {
		if slices.Contains(owner.Controllers, username) && isOwnerValidated(r, c, owner.Kind) && e.isOwnedBy(owner.Kind) {
			return exemptByOwner
		}
	}
	return notExempt
}

// isOwnerValidated reports whether a check of r validates what a custom kind passes on to the objects that it owns.
func isOwnerValidated(r *rule, c check, owner *kind.Kind) bool {
	return r.validatesKind(c, owner) || owner.Autoscaler != nil && r.matchesKind(owner) && c.getRequirements(kind.Deployment).autoscalers
}

func (e *evaluation) isOwnedBy(owner *kind.Kind) bool {
	o := e.object
	if e.isScale {
		o, _ = e.getTarget()
	}
	return o != nil && slices.ContainsFunc(o.Owners, func(ref metav1.OwnerReference) bool {
		return schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind() == owner.GroupKind
	})
}

// isCustomController reports whether the requester is among the controllers of any custom kind.
func (e *evaluation) isCustomController() bool {
	return slices.ContainsFunc(e.v.kinds, func(k *kindRules) bool { return slices.Contains(k.Controllers, e.request.Username) })
}

// hasDefaultedClass reports whether the object is a claim whose class did not come from its creator. The API server
// fills in the default class after it has computed managedFields.
func (e *evaluation) hasDefaultedClass() bool {
	if e.kind.Kind != kind.PersistentVolumeClaim || len(e.object.Claims) == 0 {
		return false
	}
	_, isAnnotated := e.object.Claims[0].Annotations[corev1.BetaStorageClassAnnotation]
	return !isAnnotated && !e.source.HasManagedClass()
}

// hasOwnClassCEL is the negation of hasDefaultedClass.
var hasOwnClassCEL = cel.Or(cel.Select("object", "metadata", "annotations", corev1.BetaStorageClassAnnotation)+".hasValue()",
	"object.?metadata.?managedFields.orValue([]).exists(m, "+cel.Select("m", "fieldsV1", "f:spec", "f:storageClassName")+".hasValue())")

// formatExemption is the CEL form of findExemption, for objects of k. It may select fewer requests, but never more.
func (v *Validator) formatExemption(r *rule, c check, k *kind.Kind) string {
	var usernames []string
	for i := range templateControllers {
		if v.isTemplateValidated(r, c, k, &templateControllers[i]) {
			usernames = append(usernames, templateControllers[i].username)
		}
	}
	expression := cel.And(cel.Not(cel.IsUpdate), cel.In(cel.Username, usernames))
	// An owned object is not exempt for an unset class, which only a lookup can resolve.
	if k == kind.PersistentVolumeClaim || c.getRequirements(k).fields&object.Claims == 0 {
		for _, owner := range v.kinds {
			if len(owner.Controllers) > 0 && isOwnerValidated(r, c, owner.Kind) {
				expression = cel.Or(expression, cel.And(cel.In(cel.Username, owner.Controllers), "object.?metadata.?ownerReferences.orValue([]).exists(o, o.kind == "+
					cel.Quote(owner.Kind.Kind)+" && o.apiVersion.startsWith("+cel.Quote(owner.Group+"/")+"))"))
			}
		}
	}
	if k == kind.PersistentVolumeClaim {
		return cel.And(expression, hasOwnClassCEL)
	}
	return expression
}
