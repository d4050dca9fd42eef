package decode

import (
	"reflect"
	"slices"

	"github.com/kubevet/kubevet/internal/fieldpath"
)

// structPlan is how a Tree reads one struct type. Nodes that only lead to other fields are resolved once, not per read.
type structPlan[S any] struct {
	isMarshaler bool
	steps       []planStep[S]
}

type planStep[S any] struct {
	structField
	node *Tree[S]
}

func (t *Tree[S]) buildPlan(typ reflect.Type) structPlan[S] {
	layout := t.fields.resolve(typ)
	plan := structPlan[S]{isMarshaler: layout.isMarshaler}
	for _, f := range layout.fields {
		child, childType := t.children[f.nameIndex], indirectType(f.typ)
		if len(child.visitors) > 0 || child.consumerCount != 1 || child.children == nil || child.hasShortcutFor(childType) ||
			childType.Kind() != reflect.Struct || isMarshaler(childType) {
			plan.steps = append(plan.steps, planStep[S]{f, child})
			continue
		}
		for _, step := range child.buildPlan(childType).steps {
			step.name, step.hops = f.name+"."+step.name, slices.Concat(f.hops, step.hops)
			plan.steps = append(plan.steps, step)
		}
	}
	return plan
}

func (p *structPlan[S]) read(state *S, v Value) error {
	for i := range p.steps {
		step := &p.steps[i]
		if member := step.get(v.goValue); member.IsValid() {
			if err := step.node.Read(state, v.newChild(member)); err != nil {
				return wrapWithPath("."+step.name, err)
			}
		}
	}
	return nil
}

type shortcut[S any] struct {
	typ  reflect.Type
	read func(*S, Value) error
	// bindingCount is the number of bindings that it replaces.
	bindingCount int
}

// AddShortcut calls bind, and makes read replace the bindings that it adds at or below path wherever the value there is
// a Go value of type T. It has no effect if any other binding lies at or below path.
func AddShortcut[T, S any](t *Tree[S], path *fieldpath.Path, bind func(), read func(*S, *T, Value)) {
	if path == nil {
		bind()
		return
	}
	before := t.countBindings(path.Pattern)
	bind()
	if added := t.countBindings(path.Pattern) - before; added > 0 {
		t.getNode(path.Pattern, 0).shortcut = &shortcut[S]{reflect.TypeFor[T](), func(state *S, v Value) error {
			read(state, As[T](v), v)
			return nil
		}, added}
	}
}

func (t *Tree[S]) countBindings(path fieldpath.Pattern) int {
	for _, segment := range path {
		if i := slices.Index(t.fields.names, segment); i >= 0 {
			t = t.children[i]
		} else if t = map[string]*Tree[S]{fieldpath.EachItem: t.items, fieldpath.EachValue: t.values}[segment]; t == nil {
			return 0
		}
	}
	return t.bindingCount
}

func (t *Tree[S]) hasShortcutFor(typ reflect.Type) bool {
	return t.shortcut != nil && t.shortcut.typ == typ && t.shortcut.bindingCount == t.bindingCount
}
