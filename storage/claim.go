package storage

import (
	"encoding/json/jsontext"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// Claim is one request for storage. [ClaimsOf], [Templates] and [Ephemeral] make them from the usual types.
type Claim struct {
	// Name pairs the claim with the old object's claim, which must be in the same list or at the same path.
	Name string
	// Annotations are those of the claim's metadata.
	Annotations map[string]string
	// Spec is nil when the claim has none.
	Spec *corev1.PersistentVolumeClaimSpec

	// Path locates what holds the claim's metadata and spec; nil is the object itself. With InList it locates a
	// list, and the claim is at Index, so that no path is built for a claim that passes.
	Path   *field.Path
	Index  int
	InList bool
	// Ephemeral is true when Path leads to a pod's volume, whose claim is at ephemeral.volumeClaimTemplate.
	Ephemeral bool
	// AtClass is true when Path leads to the class itself, as where a CRD holds only a spec or a class name.
	AtClass bool

	// Immutable is true when an update cannot change the class, so that rewriting it would only get it rejected.
	Immutable bool
	// Defaulted is true when the API server has filled in the default class, as in a PersistentVolumeClaim that is
	// persisted or under admission. An unset class then means "". Otherwise it is not known yet, and passes.
	Defaulted bool
	// Derived is true when a controller compares the claim with its source, and would revert a rewrite.
	Derived bool
	// HasManagedFields is true of a template with metadata.managedFields, which its controller copies into each claim.
	HasManagedFields bool

	// DefaultClass, if set, is the cluster's default StorageClass. An unset class that is not Defaulted is validated
	// as that class.
	DefaultClass string
	// Subscripts are the list indexes and map keys that replace, in order, each Key("*") of Path. They locate the claim
	// and take no part in pairing.
	Subscripts []string
	// Key identifies the claim's component, such as a node pool, in an object that has several at one Path. Only claims
	// with the same Key pair.
	Key string
}

// Class returns the claim's effective class, and whether it has one.
func (c *Claim) Class() (class string, isSet bool) {
	if c == nil {
		return "", false
	}
	if class, isSet = c.getAnnotationClass(); isSet {
		return class, true
	}
	return c.getSpecClass()
}

func (c *Claim) getAnnotationClass() (class string, isSet bool) {
	if c.Annotations != nil {
		class, isSet = c.Annotations[corev1.BetaStorageClassAnnotation]
	}
	return class, isSet
}

func (c *Claim) getSpecClass() (class string, isSet bool) {
	if c.Spec == nil || c.Spec.StorageClassName == nil {
		return "", false
	}
	return *c.Spec.StorageClassName, true
}

// resolveClass returns the class that the claim has or will get, or "".
func (c *Claim) resolveClass() string {
	if class, isSet := c.Class(); isSet || c.Defaulted {
		return class
	}
	return c.DefaultClass
}

// IsTiedToVolume reports whether the claim has a volumeName, selector, data source or volumeAttributesClassName. Each
// belongs to one class or driver, so under another class the claim would stay Pending.
func (c *Claim) IsTiedToVolume() bool {
	if c == nil || c.Spec == nil {
		return false
	}
	s := c.Spec
	return s.VolumeName != "" || s.Selector != nil || s.DataSource != nil || s.DataSourceRef != nil || ptr.Deref(s.VolumeAttributesClassName, "") != ""
}

// classField is a field of a claim that can hold its class.
type classField struct {
	path    string
	pointer jsontext.Pointer
}

var (
	annotationField = classField{"metadata.annotations[" + corev1.BetaStorageClassAnnotation + "]", jsontext.Pointer("/metadata/annotations").AppendToken(corev1.BetaStorageClassAnnotation)}
	specField       = classField{"spec.storageClassName", "/spec/storageClassName"}
)

// formatPath returns the path of one of the claim's fields.
func (c *Claim) formatPath(f *classField) string {
	path, member := fieldpath.Expand(fieldpath.String(c.Path), c.Subscripts), f.path
	if c.AtClass {
		return path
	}
	if c.Ephemeral {
		member = "ephemeral.volumeClaimTemplate." + member
	}
	if c.InList {
		return path + "[" + strconv.Itoa(c.Index) + "]." + member
	}
	return fieldpath.Join(path, member)
}

// buildPointer is formatPath as a JSON pointer.
func (c *Claim) buildPointer(f *classField) jsontext.Pointer {
	pointer := buildPathPointer(c.Path, c.Subscripts)
	if c.AtClass {
		return pointer
	}
	var volume jsontext.Pointer
	if c.Ephemeral {
		volume = "/ephemeral/volumeClaimTemplate"
	}
	if c.InList {
		return pointer + "/" + jsontext.Pointer(strconv.Itoa(c.Index)) + volume + f.pointer
	}
	return pointer + volume + f.pointer
}

func (c *Claim) formatClassPath() string {
	if _, isAnnotated := c.getAnnotationClass(); isAnnotated {
		return c.formatPath(&annotationField)
	}
	return c.formatPath(&specField)
}
