package object

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/storage"
)

// claimFields is a claim while it is read.
type claimFields struct {
	storage.Claim
	spec  corev1.PersistentVolumeClaimSpec
	class string
	// hasVolumeName is also true for a volumeAttributesClassName.
	hasVolumeName bool
	pathIndex     int
	component     *Component
}

// volumeBindingMarker stands for any field that ties a claim to a volume, since only its presence matters. It is never modified.
var volumeBindingMarker = new(corev1.TypedLocalObjectReference)

// bindClaims reads all the claims of a row but its volumes and class paths.
func (r *Reader) bindClaims(rowIndex int) {
	row := &r.Kind.Components[rowIndex]
	if row.Claim != nil {
		r.bindClaim(r.addClaimPath(rowIndex, row.Claim, storage.Claim{Immutable: row.ImmutableClaims}), row.Claim)
	}
	if list := row.ClaimTemplates; list != nil {
		item, index := list.Join("[*]"), len(r.classPaths)
		decode.AddShortcut(&r.tree, list, func() {
			r.bindClaim(r.addClaimPath(rowIndex, item, storage.Claim{Path: list.Field, InList: true, Immutable: row.ImmutableClaims}), item)
			r.bindClaimField(index, item.Join("metadata.name"), func(c *claimFields, v decode.Value) error { return v.ReadString(&c.Name) })
		}, func(o *Object, templates *[]corev1.PersistentVolumeClaim, v decode.Value) {
			for i := range *templates {
				// One at a time, the claims stay off the heap.
				claim := &storage.Templates((*templates)[i:i+1], list.Field)[0]
				claim.Index, claim.Immutable = i, row.ImmutableClaims
				o.addClaim(rowIndex, index, claim, v)
			}
		})
	}
}

// addClaimPath starts a claim at each value at p, and returns the index for bindClaimField.
func (r *Reader) addClaimPath(rowIndex int, p *fieldpath.Path, prototype storage.Claim) int {
	index := len(r.classPaths)
	r.classPaths = append(r.classPaths, nil)
	r.tree.OnEnter(p, func(o *Object, v decode.Value) error {
		if v.IsNull() && (!prototype.InList || prototype.Ephemeral) {
			return nil
		}
		c := o.addClaim(rowIndex, index, &prototype, v)
		// A patch cannot set a field of a null item, so it is marked Derived, which prevents a rewrite.
		if c.Derived = v.IsNull(); prototype.InList {
			c.Index, _ = strconv.Atoi(v.Subscripts()[len(v.Subscripts())-1])
		}
		return nil
	})
	return index
}

func (o *Object) addClaim(rowIndex, pathIndex int, claim *storage.Claim, v decode.Value) *claimFields {
	c := o.claimFields.allocate()
	c.Claim, c.pathIndex, c.component, o.currentClaims[pathIndex] = *claim, pathIndex, o.currentComponents[rowIndex], c
	c.Subscripts = o.copySubscripts(v)
	return c
}

func (r *Reader) bindClaimField(index int, p *fieldpath.Path, read func(*claimFields, decode.Value) error) {
	r.bind(p, func(o *Object, v decode.Value) error { return read(o.currentClaims[index], v) })
}

// bindClaim reads the metadata and spec of the claim at p.
func (r *Reader) bindClaim(index int, p *fieldpath.Path) {
	annotation := p.Join("metadata.annotations")
	annotation = &fieldpath.Path{Pattern: append(slices.Clip(annotation.Pattern), corev1.BetaStorageClassAnnotation)}
	r.Paths = append(r.Paths, annotation.Pattern)
	// The API server stores a null annotation as "".
	r.tree.OnValue(annotation, func(o *Object, v decode.Value) error {
		var class string
		if v.ReadString(&class) != nil {
			return errors.New("the storage class annotation must be a string")
		}
		o.currentClaims[index].Annotations = map[string]string{corev1.BetaStorageClassAnnotation: class}
		// The map is as large as the rest of the claim.
		return v.AddItems(1)
	})
	if len(p.Pattern) > 0 {
		r.tree.OnEnter(p.Join("metadata.managedFields[*]"), func(o *Object, _ decode.Value) error {
			o.currentClaims[index].HasManagedFields = true
			return nil
		})
	}
	spec := p.Join("spec")
	r.tree.OnEnter(spec, func(o *Object, v decode.Value) error {
		if !v.IsNull() {
			o.currentClaims[index].Spec = &o.currentClaims[index].spec
		}
		return nil
	})
	r.bindClaimField(index, spec.Join("storageClassName"), (*claimFields).readClass)
	r.bindVolumeFields(index, spec)
}

func (c *claimFields) readClass(v decode.Value) error {
	c.Spec, c.spec.StorageClassName = &c.spec, &c.class
	return v.ReadString(&c.class)
}

// bindVolumeFields reads the fields under spec for which [storage.Claim.IsTiedToVolume] is true.
func (r *Reader) bindVolumeFields(index int, spec *fieldpath.Path) {
	for _, name := range []string{"volumeName", "volumeAttributesClassName"} {
		r.bindClaimField(index, spec.Join(name), func(c *claimFields, v decode.Value) error {
			err := v.ReadNonEmpty(&c.hasVolumeName)
			if c.hasVolumeName {
				c.spec.DataSource = volumeBindingMarker
			}
			return err
		})
	}
	for _, name := range []string{"selector", "dataSource", "dataSourceRef"} {
		r.tree.OnEnter(spec.Join(name), func(o *Object, v decode.Value) error {
			if !v.IsNull() {
				o.currentClaims[index].spec.DataSource = volumeBindingMarker
			}
			return nil
		})
	}
}

// bindEphemeralVolumes returns the index of their claim path.
func (r *Reader) bindEphemeralVolumes(rowIndex int) int {
	list, isImmutable := r.Kind.Components[rowIndex].Volumes, r.Kind.Components[rowIndex].ImmutableVolumes
	template := list.Join("[*].ephemeral.volumeClaimTemplate")
	index := r.addClaimPath(rowIndex, template, storage.Claim{Path: list.Field, InList: true, Ephemeral: true, Immutable: isImmutable})
	r.bindClaim(index, template)
	// A volume's name may come before or after its claim.
	r.tree.OnEnter(list.Join("[*]"), func(o *Object, _ decode.Value) error {
		o.volumeName, o.currentClaims[index] = "", nil
		return nil
	})
	r.tree.OnEnter(template, func(o *Object, _ decode.Value) error {
		if c := o.currentClaims[index]; c != nil {
			c.Name = o.volumeName
		}
		return nil
	})
	r.bind(list.Join("[*].name"), func(o *Object, v decode.Value) error {
		if c := o.currentClaims[index]; c != nil {
			return v.ReadString(&c.Name)
		}
		return v.ReadString(&o.volumeName)
	})
	return index
}

// bindClass reads the class names at p. One at spec.storageClassName is read with the rest of its claim, whose
// annotation would override it.
func (r *Reader) bindClass(rowIndex int, p *fieldpath.Path, isImmutable bool) {
	var index int
	base := r.Kind.Components[rowIndex].Path
	prototype := storage.Claim{Path: p.Field, AtClass: true, Immutable: isImmutable}
	switch n := len(p.Pattern); {
	case n > 2 && (base == nil || n-2 >= len(base.Pattern)) && p.Pattern[n-2] == "spec" && p.Pattern[n-1] == "storageClassName":
		claim := fieldpath.NewPath(p.Pattern[:n-2])
		index = r.addClaimPath(rowIndex, claim, storage.Claim{Path: claim.Field, Immutable: isImmutable})
		r.bindClaim(index, claim)
	case fieldpath.IsWildcard(p.Pattern[n-1]):
		index = r.addClaimPath(rowIndex, p, prototype)
		r.bindClaimField(index, p, (*claimFields).readClass)
	default:
		parent := fieldpath.NewPath(p.Pattern[:n-1])
		index = r.addClaimPath(rowIndex, parent, prototype)
		r.bindClaimField(index, p, (*claimFields).readClass)
		r.bindVolumeFields(index, parent)
	}
	r.classPaths[index] = p
}

func (r *Reader) finishClaims(o *Object) {
	claims := o.claimFields.values[:o.claimFields.used]
	// The order of reading depends on the object's form.
	slices.SortStableFunc(claims, func(a, b *claimFields) int {
		return cmp.Or(a.pathIndex-b.pathIndex, compareSubscripts(a.Subscripts, b.Subscripts))
	})
	o.Claims = slices.Grow(o.Claims, len(claims))
	isDerived := kind.IsControlledReplicaSet(o.Kind, o.Owners)
	for _, c := range claims {
		if classPath := r.classPaths[c.pathIndex]; classPath != nil {
			if _, isSet := c.Class(); !isSet {
				continue
			}
			c.Name = joinMapKeys(classPath, c.Subscripts)
		}
		c.Key = c.component.GetID()
		c.Derived, c.Defaulted = c.Derived || isDerived, o.Kind == kind.PersistentVolumeClaim && o.IsPersisted
		o.Claims = append(o.Claims, c.Claim)
	}
}
