package validate

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/kubevet/kubevet/internal/cel"
	"github.com/kubevet/kubevet/internal/fieldpath"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/object"
	"github.com/kubevet/kubevet/internal/text"
)

// customCheck is a caller's check with one rule's configuration.
type customCheck struct {
	objectOnly
	name   string
	byKind map[schema.GroupKind]*customKindCheck
}

type customKindCheck struct {
	*customCheckType
	validate customValidator
}

var garbageCollectors = []string{controllerPrefix + "generic-garbage-collector", controllerManager}

// wholeObjectChanges is false only of an update that completes a deletion, by removing finalizers or owner references.
var wholeObjectChanges = cel.Or(
	cel.Not(cel.Or("has(oldObject.metadata.deletionTimestamp)", cel.In(cel.Username, garbageCollectors))),
	"object.exists(f, f != 'metadata' && object[?f] != oldObject[?f])", "oldObject.exists(f, !(f in object))",
	cel.Changes("metadata", "labels"), cel.Changes("metadata", "annotations"))

// completesDeletion is the Go form of the negation of wholeObjectChanges.
func (e *evaluation) completesDeletion() bool {
	if e.oldSource.IsAbsent() || !slices.Contains(garbageCollectors, e.request.Username) && !e.oldSource.IsDeleting() {
		return false
	}
	var objects [2]map[string]any
	for i, source := range []object.Source{e.source, e.oldSource} {
		if data, err := source.ToJSON(); err != nil || kjson.UnmarshalCaseSensitivePreserveInts(data, &objects[i]) != nil || objects[i] == nil {
			return false
		}
		metadata, _ := objects[i]["metadata"].(map[string]any)
		objects[i]["metadata"] = []any{metadata["labels"], metadata["annotations"]}
	}
	return reflect.DeepEqual(objects[0], objects[1])
}

func (c *customCheck) getRequirements(k *kind.Kind) requirements {
	if check := c.byKind[k.GroupKind]; check != nil {
		return requirements{fields: object.Whole, version: check.version, change: wholeObjectChanges}
	}
	return requirements{}
}

func (*customCheck) listReasons() []string { return nil }

var errUndecodable = errors.New("cannot read the object")

func (c *customCheck) validateObject(e *evaluation) {
	check := c.byKind[e.kind.GroupKind]
	errs, err := check.run(e, e.source, &e.memo.decoded[0])
	var warnings field.ErrorList
	switch {
	case e.oldSource.IsAbsent():
	case errors.Is(err, errUndecodable) && object.AreEqualAt(e.source, e.oldSource, fieldpath.Pattern{"spec"}):
		// A CRD's schema may permit what the Go type cannot hold, and such an object must remain deletable.
		if _, oldErr := check.run(e, e.oldSource, &e.memo.decoded[1]); errors.Is(oldErr, errUndecodable) {
			e.addNotChecked(err)
			return
		}
	case len(errs) > 0 && !e.deniesExisting():
		// An old object that cannot be decoded has no violation to compare with.
		oldErrs, oldErr := check.run(e, e.oldSource, &e.memo.decoded[1])
		if errs, warnings = violationCounts(nil).add(oldErrs).applyRatcheting(errs, nil); !errors.Is(oldErr, errUndecodable) {
			err = oldErr
		}
	}
	switch {
	case len(errs) == 0 && err == nil:
	case e.completesDeletion():
		e.exemption = exempt
	case err == nil && e.hasDefaultedClass():
		e.exemption = notExempt
	}
	if e.failRule(err); err == nil {
		e.addFindings(errs, warnings)
	}
}

// defaultDetails complete the errors that have no Detail, because a warning omits the error's type.
var defaultDetails = map[field.ErrorType]string{
	field.ErrorTypeRequired: "must be set", field.ErrorTypeForbidden: "must not be set",
	field.ErrorTypeDuplicate: "must be unique", field.ErrorTypeNotFound: "must exist",
}

// run calls the check on source. decoded keeps the typed object for the next rule.
func (c *customKindCheck) run(e *evaluation, source object.Source, decoded *runtime.Object) (errs field.ErrorList, err error) {
	// Decoding runs the caller's code too, in UnmarshalJSON methods.
	defer func() {
		if cause := recover(); cause != nil {
			errs, err = nil, fmt.Errorf("%w: check %s panicked: %v", errInternal, text.Quote(c.name), cause)
		}
	}()
	obj := source.Object
	if reflect.TypeOf(obj) != c.goType {
		if obj, err = c.convertObject(e, source, decoded); err != nil {
			return nil, err
		}
	}
	found, err := c.validate(e.ctx, obj)
	for _, each := range found {
		if each == nil {
			continue
		}
		if each.Type == field.ErrorTypeInternal {
			err = cmp.Or[error](err, each)
		}
		// The check may return the same error again, so it is copied before it is annotated.
		clone := *each
		clone.Origin, clone.Detail = cmp.Or(clone.Origin, c.name), cmp.Or(clone.Detail, defaultDetails[clone.Type], "is not valid")
		errs = append(errs, &clone)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: check %s failed: %w", errInternal, text.Quote(c.name), err)
	}
	return errs, nil
}

var unstructuredType = reflect.TypeFor[*unstructured.Unstructured]()

// convertObject returns source in the check's Go type, with its TypeMeta set.
func (c *customKindCheck) convertObject(e *evaluation, source object.Source, decoded *runtime.Object) (runtime.Object, error) {
	version := e.version
	if source.Object != nil {
		gvk, _ := e.v.identify(source.Object)
		version = gvk.Version
	}
	if version != "" && c.version != "" && version != c.version {
		return nil, fmt.Errorf("%w: check %s reads %s of %s, not %s", errInternal, text.Quote(c.name), c.version, c.kind.GroupKind, text.Quote(version))
	}
	if reflect.TypeOf(*decoded) == c.goType {
		return *decoded, nil
	}
	obj := newZeroObject(c.goType)
	var target any = obj
	if u, isUnstructured := obj.(*unstructured.Unstructured); isUnstructured {
		// Its UnmarshalJSON requires a kind, which a typed object from a client lacks.
		target = &u.Object
	}
	data, err := source.ToJSON()
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, target)
	}
	if err != nil {
		return nil, fmt.Errorf("%w for check %s: %w", errUndecodable, text.Quote(c.name), err)
	}
	if typeMeta := obj.GetObjectKind(); typeMeta.GroupVersionKind().Kind == "" {
		typeMeta.SetGroupVersionKind(schema.GroupVersionKind{Group: c.kind.Group, Version: version, Kind: c.kind.Kind})
	}
	*decoded = obj
	return obj, nil
}
