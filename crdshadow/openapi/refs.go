package openapi

import (
	"net/url"
	"reflect"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"
)

// parseRef returns the entry that a reference leads to, and the rest of the pointer if it goes on into that entry.
// It reports false for an empty reference, and for one to another file.
func parseRef(ref spec.Ref) (target key, rest string, ok bool) {
	if !ref.HasFragmentOnly || ref.GetURL() == nil {
		return key{}, "", false
	}
	section, name, _ := strings.Cut(strings.TrimPrefix(ref.GetURL().Fragment, "/"), "/")
	if section == "components" {
		section, name, _ = strings.Cut(name, "/")
		section = "components/" + section
	}
	if end := strings.IndexByte(name, '/'); end >= 0 {
		name, rest = name[:end], name[end:]
	}
	name = strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")
	return key{section, name}, rest, true
}

// formatRef is the inverse of parseRef.
func formatRef(target key, rest string) spec.Ref {
	name := strings.ReplaceAll(strings.ReplaceAll(target.name, "~", "~0"), "/", "~1")
	escaped := url.URL{Fragment: "/" + target.section + "/" + name + rest}
	return spec.MustCreateRef(escaped.String())
}

// listRefs lists the entries that a value refers to, in no order and with repeats.
func listRefs(value any) []key {
	var targets []key
	replaceRefs(value, func(target key) key {
		targets = append(targets, target)
		return target
	})
	return targets
}

// replaceRefs returns value with each reference replaced by mapRef(its target). It copies only what it has to change.
func replaceRefs[T any](value T, mapRef func(key) key) T {
	if changed, ok := replaceRefsInValue(reflect.ValueOf(value), mapRef); ok {
		return changed.Interface().(T)
	}
	return value
}

// replaceRefsInValue reports false when nothing in v changes. It finds references by their type, because kube-openapi's
// own walker knows no v3 document and writes to a parameter's items in place. It leaves interfaces alone: they hold
// defaults, examples and extensions, which are data.
func replaceRefsInValue(v reflect.Value, mapRef func(key) key) (result reflect.Value, changed bool) {
	switch v.Kind() {
	case reflect.Pointer:
		if elem, ok := replaceRefsInValue(v.Elem(), mapRef); ok {
			result = reflect.New(elem.Type())
			result.Elem().Set(elem)
		}
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[spec.Ref]() {
			return replaceRef(v, mapRef)
		}
		for i := range v.NumField() {
			if field, ok := replaceRefsInValue(v.Field(i), mapRef); ok {
				result = copyOnce(result, v)
				result.Field(i).Set(field)
			}
		}
	case reflect.Slice:
		for i := range v.Len() {
			if elem, ok := replaceRefsInValue(v.Index(i), mapRef); ok {
				result = copyOnce(result, v)
				result.Index(i).Set(elem)
			}
		}
	case reflect.Map:
		for values := v.MapRange(); values.Next(); {
			if elem, ok := replaceRefsInValue(values.Value(), mapRef); ok {
				result = copyOnce(result, v)
				result.SetMapIndex(values.Key(), elem)
			}
		}
	}
	return result, result.IsValid()
}

func replaceRef(v reflect.Value, mapRef func(key) key) (reflect.Value, bool) {
	ref, _ := reflect.TypeAssert[spec.Ref](v)
	if target, rest, ok := parseRef(ref); ok {
		if moved := mapRef(target); moved != target {
			return reflect.ValueOf(formatRef(moved, rest)), true
		}
	}
	return reflect.Value{}, false
}

// copyOnce returns existing if there is one, and else a shallow copy of a struct, slice or map.
func copyOnce(existing, original reflect.Value) reflect.Value {
	if existing.IsValid() {
		return existing
	}
	clone := reflect.New(original.Type()).Elem()
	switch original.Kind() {
	case reflect.Slice:
		return reflect.AppendSlice(clone, original)
	case reflect.Map:
		clone.Set(reflect.MakeMapWithSize(original.Type(), original.Len()))
		for values := original.MapRange(); values.Next(); {
			clone.SetMapIndex(values.Key(), values.Value())
		}
	default:
		clone.Set(original)
	}
	return clone
}

// findReachable returns the starting keys and all that next leads to from them.
func findReachable(start []key, next func(key) []key) map[key]bool {
	seen := map[key]bool{}
	pending := append([]key(nil), start...)
	for len(pending) > 0 {
		last := len(pending) - 1
		entryKey := pending[last]
		pending = pending[:last]
		if !seen[entryKey] {
			seen[entryKey] = true
			pending = append(pending, next(entryKey)...)
		}
	}
	return seen
}
