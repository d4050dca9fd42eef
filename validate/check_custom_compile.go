package validate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/internal/text"
)

// WithCheck registers a caller's check for one kind; repeat it with the same name for more kinds. A rule enables it
// with checks: {NAME: CONFIG}, where CONFIG must decode strictly into a C.
//
// The check gets the rule's match, action and warnOnly, and webhook registration. An error that the old object has too,
// with the same reason, value and path without indexes, only warns. An error without an Origin gets name as its reason
// code. If check returns an error or panics, the request fails with code 500. It must be safe for concurrent use, and
// must not modify its arguments. It is not called for writes to /scale. It may be called for the old object, and for an
// object that the rule's selectors then exclude.
//
// T is a pointer to a struct. Only its API version is registered, so that the API server converts the others. That
// version comes from the scheme of [WithScheme] or from the last element of T's import path. If neither gives one, or T
// is *unstructured.Unstructured or *metav1.PartialObjectMetadata, every version is registered.
func WithCheck[T runtime.Object, C any](name string, kind Kind, check func(ctx context.Context, obj T, config C) (field.ErrorList, error)) Option {
	t := &customCheckType{name: name, kind: kind, goType: reflect.TypeFor[T]()}
	if check != nil {
		t.compile = func(data []byte) (customValidator, error) {
			var config C
			strictErrs, err := kjson.UnmarshalStrict(data, &config)
			return func(ctx context.Context, obj runtime.Object) (field.ErrorList, error) {
				typed, _ := obj.(T)
				return check(ctx, typed, config)
			}, cmp.Or(err, errors.Join(strictErrs...))
		}
	}
	return func(v *Validator) { v.customChecks = append(v.customChecks, new(*t)) }
}

type customValidator func(context.Context, runtime.Object) (field.ErrorList, error)

// customCheckType is one call of WithCheck.
type customCheckType struct {
	name   string
	kind   Kind
	goType reflect.Type
	// version is that of goType, or "" if it is not known.
	version string
	compile func(config []byte) (customValidator, error)
}

var apiVersionName = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?$`)

// newZeroObject takes the type of a pointer that implements runtime.Object.
func newZeroObject(pointerType reflect.Type) runtime.Object {
	obj, _ := reflect.TypeAssert[runtime.Object](reflect.New(pointerType.Elem()))
	return obj
}

// isGeneric reports whether goType can hold an object of any kind and version.
func (t *customCheckType) isGeneric() bool {
	return t.goType == unstructuredType || t.goType == reflect.TypeFor[*metav1.PartialObjectMetadata]()
}

// resolveVersion sets t.version, and returns an error if goType is of another kind.
func (t *customCheckType) resolveVersion(scheme *runtime.Scheme) error {
	if t.isGeneric() {
		return nil
	}
	gvk, err := kind.Identify(newZeroObject(t.goType), scheme)
	if err != nil {
		// The type is in no scheme, so only t.kind identifies it.
		if version := path.Base(t.goType.Elem().PkgPath()); apiVersionName.MatchString(version) {
			t.version = version
		}
		return nil
	}
	if t.version = gvk.Version; gvk.GroupKind() != t.kind.GroupKind {
		return fmt.Errorf("its type %s is a %s, not a %s", t.goType, gvk.GroupKind(), t.kind.GroupKind)
	}
	return nil
}

// addCustomCheckKinds validates the calls of WithCheck, and adds the kinds that only they know.
func (c *compiler) addCustomCheckKinds() {
	if c.options == nil {
		return
	}
	for i, t := range c.options.customChecks {
		if err := c.validateCustomCheck(t, c.options.customChecks[:i]); err != nil {
			c.addInvalid(field.NewPath("WithCheck"), t.name, "is invalid: "+err.Error())
		} else if c.findKind(t.kind.GroupKind) < 0 {
			c.kinds = append(c.kinds, &kind.Kind{GroupKind: t.kind.GroupKind, Resource: t.kind.Resource})
		}
	}
}

func (c *compiler) validateCustomCheck(t *customCheckType, earlier []*customCheckType) error {
	switch {
	case t.name == "" || t.compile == nil || t.kind.Kind == "" || t.kind.Resource == "":
		return errors.New("it needs a name, a function, and a Kind with Kind and Resource")
	case t.goType.Kind() != reflect.Pointer || t.goType.Elem().Kind() != reflect.Struct:
		return fmt.Errorf("its type %s must be a pointer to a struct", t.goType)
	case t.kind.Group != "" && len(validation.IsDNS1123Subdomain(t.kind.Group)) > 0:
		return fmt.Errorf("its group %s must be an API group with no version, such as apps", text.Quote(t.kind.Group))
	case !isResourceName(t.kind.Resource):
		return fmt.Errorf("its resource %s must be a lowercase plural, such as deployments", text.Quote(t.kind.Resource))
	}
	for _, known := range c.kinds {
		// Requests are routed by resource, so a second kind with the same resource would disable the rules of the first.
		if known.Group == t.kind.Group && (known.Kind == t.kind.Kind) != (known.Resource == t.kind.Resource) {
			return fmt.Errorf("it gives %s the resource %s, but %s has the resource %s", t.kind.GroupKind, t.kind.Resource, known.GroupKind, known.Resource)
		}
	}
	if err := t.resolveVersion(c.options.scheme); err != nil {
		return err
	}
	for _, other := range earlier {
		switch {
		case other.kind.GroupKind != t.kind.GroupKind:
		case other.name == t.name:
			return fmt.Errorf("it is already registered for %s", t.kind.GroupKind)
		case other.version != t.version && other.version != "" && t.version != "":
			return fmt.Errorf("it reads %s of %s, and check %s reads %s; a webhook gets one version", t.version, t.kind.GroupKind, text.Quote(other.name), other.version)
		}
	}
	return nil
}

// indexGoTypes lets Check identify the typed objects of callers' checks without a TypeMeta or a scheme. It omits a type
// that is registered for several kinds.
func indexGoTypes(types []*customCheckType) map[reflect.Type]schema.GroupVersionKind {
	index := map[reflect.Type]schema.GroupVersionKind{}
	for _, t := range types {
		if !t.isGeneric() && !slices.ContainsFunc(types, func(other *customCheckType) bool {
			return other.goType == t.goType && other.kind.GroupKind != t.kind.GroupKind
		}) {
			index[t.goType] = t.kind.WithVersion(t.version)
		}
	}
	return index
}

func (c *compiler) compileCustomChecks(from *Rule, path *field.Path) {
	if c.options == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(from.Checks)) {
		check, config := &customCheck{name: name, byKind: map[schema.GroupKind]*customKindCheck{}}, from.Checks[name]
		data, err := config.MarshalJSON()
		for _, t := range c.options.customChecks {
			if t.name == name && t.compile != nil && err == nil {
				compiled := &customKindCheck{customCheckType: t}
				compiled.validate, err = t.compile(data)
				check.byKind[t.kind.GroupKind] = compiled
			}
		}
		if err != nil {
			c.addError(path.Key(name), "has an invalid configuration: "+err.Error())
		} else if len(check.byKind) == 0 {
			c.addInvalid(path, name, "is not a registered check; pass it to WithCheck")
		}
		c.rule.checks, c.rule.checkPaths = append(c.rule.checks, check), append(c.rule.checkPaths, path.Key(name))
	}
}
