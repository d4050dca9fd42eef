package decode

import (
	"reflect"
	"slices"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// Tree is a set of paths, each with a function that reads the value there into a state S. One pass over an object
// serves all the paths, in an order that depends on the object's form. Once built, a Tree is safe for concurrent use.
type Tree[S any] struct {
	visitors, readers []func(*S, Value) error
	fields            fieldSet
	children          []*Tree[S]
	items, values     *Tree[S]
	// consumerCount counts the readers, the wildcards, and the named fields as one.
	consumerCount int
	// bindingCount counts the visitors and readers of the node and of all below it.
	bindingCount int
	shortcut     *shortcut[S]
	plans        TypeCache[structPlan[S]]
}

// OnValue makes read consume each value at path, null ones included. A nil path adds nothing.
func (t *Tree[S]) OnValue(path *fieldpath.Path, read func(*S, Value) error) {
	if path != nil {
		node := t.getNode(path.Pattern, 1)
		node.readers = append(node.readers, read)
		node.consumerCount++
	}
}

// OnEnter makes visit see each value at path before anything below it is read. visit must not consume the value.
func (t *Tree[S]) OnEnter(path *fieldpath.Path, visit func(*S, Value) error) {
	if path != nil {
		node := t.getNode(path.Pattern, 1)
		node.visitors = append(node.visitors, visit)
	}
}

// getNode returns the node at path, and counts new bindings on the way to it.
func (t *Tree[S]) getNode(path fieldpath.Pattern, bindingCount int) *Tree[S] {
	if t.bindingCount += bindingCount; len(path) == 0 {
		return t
	}
	wildcard := &t.items
	switch path[0] {
	case fieldpath.EachValue:
		wildcard = &t.values
		fallthrough
	case fieldpath.EachItem:
		if *wildcard == nil {
			*wildcard = new(Tree[S])
			t.consumerCount++
		}
		return (*wildcard).getNode(path[1:], bindingCount)
	}
	i := slices.Index(t.fields.names, path[0])
	if i < 0 {
		i, t.fields.names, t.children = len(t.children), append(t.fields.names, path[0]), append(t.children, new(Tree[S]))
		if i == 0 {
			t.consumerCount++
		}
	}
	return t.children[i].getNode(path[1:], bindingCount)
}

// Read consumes v. An error names the path of the value that could not be read.
func (t *Tree[S]) Read(state *S, v Value) error {
	if t.shortcut != nil && v.goValue.CanAddr() && t.hasShortcutFor(v.goValue.Type()) {
		return t.shortcut.read(state, v)
	}
	for _, visit := range t.visitors {
		if err := visit(state, v); err != nil {
			return err
		}
	}
	if t.consumerCount == 0 {
		return v.Skip()
	}
	if t.consumerCount == 1 || v.stream == nil {
		for i := range t.consumerCount {
			if err := t.consume(i, state, v); err != nil {
				return err
			}
		}
		return nil
	}
	// JSON text can be consumed only once, so each consumer gets its own pass.
	data, err := v.ReadText(Value.Skip)
	for i := 0; i < t.consumerCount && err == nil; i++ {
		err = v.decoder.readNested(data, func(v Value) error { return t.consume(i, state, v) })
	}
	return err
}

// consume runs one consumer. They are numbered in the order readers, named fields, list items, map values.
func (t *Tree[S]) consume(index int, state *S, v Value) error {
	switch {
	case index < len(t.readers):
		return t.readers[index](state, v)
	case index == len(t.readers) && t.children != nil:
		if v.goValue.Kind() == reflect.Struct {
			if plan := t.plans.LoadOrCompute(v.goValue.Type(), t.buildPlan); !plan.isMarshaler {
				return plan.read(state, v)
			}
		}
		return v.visitFields(&t.fields, func(i int, member Value) error { return t.children[i].Read(state, member) })
	case index == t.consumerCount-1 && t.values != nil:
		return v.EachEntry(func(key string, entry Value) error { return t.values.readAt(key, state, entry) })
	}
	return v.EachItem(func(i int, item Value) error {
		if item.decoder == nil {
			return t.items.Read(state, item)
		}
		return t.items.readAt(item.decoder.formatIndex(i), state, item)
	})
}

func (t *Tree[S]) readAt(subscript string, state *S, v Value) error {
	d := v.decoder
	d.subscripts = append(d.subscripts, subscript)
	err := t.Read(state, v)
	d.subscripts = d.subscripts[:len(d.subscripts)-1]
	return err
}

// Prune returns a copy of an unstructured value with only what the tree reads. Values that a reader consumes, and
// those of an unexpected type, are shared with the original.
func (t *Tree[S]) Prune(value any) any {
	members, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch {
	case len(t.readers) > 0 || t.consumerCount != 1:
	case isList && t.items != nil:
		pruned := make([]any, len(items))
		for i, item := range items {
			pruned[i] = t.items.Prune(item)
		}
		return pruned
	case isObject && t.items == nil:
		pruned := map[string]any{}
		for name, member := range members {
			if i := slices.Index(t.fields.names, name); i >= 0 {
				pruned[t.fields.names[i]] = t.children[i].Prune(member)
			} else if t.values != nil {
				pruned[name] = t.values.Prune(member)
			}
		}
		return pruned
	}
	return value
}

// Reads reports whether the tree reads a top-level field.
func (t *Tree[S]) Reads(field string) bool { return slices.Contains(t.fields.names, field) }
