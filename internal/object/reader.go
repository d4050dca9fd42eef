package object

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
)

// FieldSet chooses what a Reader reads besides an object's identity, so that a field which no rule of a policy reads
// cannot make the object unreadable.
type FieldSet uint16

// The fields.
const (
	Replicas FieldSet = 1 << iota
	MaxSurge
	Pods
	Claims
	ControlPlane
	Definition
	Labels
	Owners
	// Whole stands for a check that decodes the whole object itself.
	Whole
	// NoMetadata omits even the identity, for a request that names its object.
	NoMetadata
)

// ErrKind is wrapped by the error for an object that names another kind than its Reader's.
var ErrKind = errors.New("kind")

// Reader reads some fields of the objects of one kind. It is safe for concurrent use.
type Reader struct {
	Kind   *kind.Kind
	Fields FieldSet
	// Paths are those of the fields, other than the object's identity.
	Paths []fieldpath.Pattern

	tree decode.Tree[Object]
	// classPaths has an entry for each path that holds claims, which is set if it comes from a row's Classes.
	classPaths []*fieldpath.Path
}

var (
	path       = fieldpath.MustParse
	fillOwners = decode.NewFiller[[]metav1.OwnerReference]()
)

// NewReader returns the reader of the given fields of a kind.
func NewReader(k *kind.Kind, fields FieldSet) *Reader {
	r := &Reader{Kind: k, Fields: fields}
	r.bindType()
	if fields&NoMetadata == 0 {
		decode.AddShortcut(&r.tree, path("metadata"), r.bindMetadata, func(o *Object, meta *metav1.ObjectMeta, _ decode.Value) { o.setMetadata(meta) })
	}
	for i := range k.Components {
		r.bindComponent(i)
	}
	if k.Autoscaler != nil {
		r.bindAutoscaler(k.Autoscaler)
	}
	if fields&Definition != 0 && k == kind.Definition {
		kind.BindCRD(&r.tree, func(o *Object) *kind.CRD { return o.Definition })
	}
	if fields&ControlPlane != 0 {
		r.bindClusterAPI()
	}
	return r
}

func (r *Reader) bindType() {
	r.tree.OnValue(path("kind"), func(o *Object, v decode.Value) error { return v.ReadString(&o.declaredKind) })
	if r.Fields&ControlPlane != 0 {
		r.tree.OnValue(path("apiVersion"), func(o *Object, v decode.Value) error {
			var apiVersion string
			err := v.ReadString(&apiVersion)
			_, version, _ := strings.Cut(apiVersion, "/")
			o.Version = cmp.Or(version, o.Version)
			return err
		})
	}
}

func (r *Reader) bindMetadata() {
	t := &r.tree
	t.OnValue(path("metadata.name"), func(o *Object, v decode.Value) error { return v.ReadString(&o.Name) })
	t.OnValue(path("metadata.generateName"), func(o *Object, v decode.Value) error { return v.ReadString(&o.GenerateName) })
	t.OnValue(path("metadata.namespace"), func(o *Object, v decode.Value) error { return v.ReadString(&o.Namespace) })
	t.OnValue(path("metadata.uid"), func(o *Object, v decode.Value) error { return v.ReadNonEmpty(&o.IsPersisted) })
	if r.Fields&Labels != 0 {
		t.OnValue(path("metadata.labels"), func(o *Object, v decode.Value) error { return v.ReadLabels(&o.Labels) })
	}
	if r.Fields&Owners != 0 || r.Kind == kind.ReplicaSet {
		t.OnValue(path("metadata.ownerReferences"), func(o *Object, v decode.Value) error { return fillOwners(v, &o.Owners) })
	}
}

// bind reads the value at a path unless it is null, which the API server treats as absent.
func (r *Reader) bind(p *fieldpath.Path, read func(*Object, decode.Value) error) {
	if p == nil {
		return
	}
	r.Paths = append(r.Paths, p.Pattern)
	r.tree.OnValue(p, func(o *Object, v decode.Value) error {
		if v.IsNull() {
			return v.Skip()
		}
		return read(o, v)
	})
}

// Read reads a source into o. version is the default if the object does not name its own.
func (r *Reader) Read(o *Object, source Source, version string) error {
	if source.Object != nil && o.ReadTyped(source.Object) {
		if o.Kind.GroupKind != r.Kind.GroupKind {
			return fmt.Errorf("the object is a %s, not a %s", o.Kind, r.Kind)
		}
		return nil
	}
	if o.decoder == nil {
		o.decoder = new(decode.Decoder)
	}
	r.begin(o, version)
	return r.finish(o, readSource(&r.tree, o, o.decoder, source))
}

// ReadValue is Read for an object inside a larger document.
func (r *Reader) ReadValue(o *Object, v decode.Value, version string) error {
	if v.IsNull() {
		return errAbsent
	}
	r.begin(o, version)
	return r.finish(o, r.tree.Read(o, v))
}

func (r *Reader) begin(o *Object, version string) {
	k := r.Kind
	o.reset(k, version)
	o.currentComponents = slices.Grow(o.currentComponents[:0], len(k.Components))[:len(k.Components)]
	o.currentClaims = slices.Grow(o.currentClaims[:0], len(r.classPaths))[:len(r.classPaths)]
	for i := range k.Components {
		if k.Components[i].Path == nil {
			o.currentComponents[i] = o.addComponent(i)
		}
	}
	if k.Autoscaler != nil {
		o.beginAutoscaler(k.Autoscaler)
	}
	if r.Fields&Definition != 0 {
		o.Definition = o.definitions.allocate()
	}
}

func (r *Reader) finish(o *Object, err error) error {
	if err != nil {
		return err
	}
	if o.declaredKind != "" && o.declaredKind != r.Kind.Kind {
		return fmt.Errorf("%w: must be %q, not %s", ErrKind, r.Kind.Kind, text.Quote(o.declaredKind))
	}
	r.finishComponents(o)
	r.finishClaims(o)
	return nil
}

// Prune returns a copy of an unstructured object with only what the reader reads. The two may share values.
func (r *Reader) Prune(content map[string]any) map[string]any {
	pruned, _ := r.tree.Prune(content).(map[string]any)
	return pruned
}
