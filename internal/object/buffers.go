package object

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubevet/kubevet/internal/decode"
	"github.com/kubevet/kubevet/internal/kind"
	"github.com/kubevet/kubevet/scale"
)

// buffers is the memory that an Object keeps between reads, so that reading a typed object allocates nothing.
type buffers struct {
	decoder      *decode.Decoder
	components   arena[Component]
	templates    arena[corev1.PodTemplateSpec]
	claimFields  arena[claimFields]
	counts       arena[int32]
	surges       arena[intstr.IntOrString]
	autoscalers  arena[scale.Autoscaler]
	references   arena[Reference]
	definitions  arena[kind.CRD]
	subscripts   []string
	templateRefs []templateRef

	// currentComponents has the component that is being read for each row, and currentClaims the claim for each path.
	currentComponents []*Component
	currentClaims     []*claimFields
	volumeName        string
}

// arena allocates zeroed values with stable addresses, and reuses them after a reset.
type arena[T any] struct {
	values []*T
	used   int
}

func (a *arena[T]) allocate() *T {
	if a.used == len(a.values) {
		a.values = append(a.values, new(T))
	} else {
		var zero T
		*a.values[a.used] = zero
	}
	a.used++
	return a.values[a.used-1]
}

func (o *Object) reset(k *kind.Kind, version string) {
	o.fields = fields{Kind: k, Version: version}
	o.Components, o.Claims = o.Components[:0], o.Claims[:0]
	o.components.used, o.templates.used, o.claimFields.used, o.definitions.used = 0, 0, 0, 0
	o.counts.used, o.surges.used, o.autoscalers.used, o.references.used = 0, 0, 0, 0
	o.subscripts, o.templateRefs = o.subscripts[:0], o.templateRefs[:0]
}

// IsLarge reports whether the object holds too much memory to be kept in a pool.
func (o *Object) IsLarge() bool {
	const maxPooledItems = 4096
	return cap(o.Claims) > maxPooledItems || len(o.claimFields.values) > maxPooledItems || len(o.components.values) > maxPooledItems
}

func (o *Object) addComponent(rowIndex int) *Component {
	c := o.components.allocate()
	c.Paths, c.rowIndex = &o.Kind.Components[rowIndex], rowIndex
	o.Components = append(o.Components, c)
	return c
}

// copySubscripts keeps the subscripts of v, whose own slice is reused.
func (o *Object) copySubscripts(v decode.Value) []string {
	if n := len(v.Subscripts()); len(o.subscripts)+n > cap(o.subscripts) {
		// Earlier copies keep the old array, so the new one starts empty.
		o.subscripts = make([]string, 0, min(max(2*cap(o.subscripts), 16), 4096)+n)
	}
	start := len(o.subscripts)
	o.subscripts = append(o.subscripts, v.Subscripts()...)
	return o.subscripts[start:len(o.subscripts):len(o.subscripts)]
}
