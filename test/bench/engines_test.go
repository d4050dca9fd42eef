package bench

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/rego"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

//go:embed peers
var peerSources embed.FS

// newOPAVariant evaluates a prepared query on a parsed input, with metrics off.
func newOPAVariant(rule string, obj runtime.Object) variant {
	ctx := context.Background()
	query := must(rego.New(rego.Query("data.bench.deny"), rego.Module(rule, readPeerSource(rule+".rego"))).PrepareForEval(ctx))
	input := must(ast.InterfaceToValue(toUnstructured(obj).Object))
	options := []rego.EvalOption{rego.EvalParsedInput(input), rego.EvalMetrics(metrics.NoOp())}
	run := func() (rego.ResultSet, error) { return query.Eval(ctx, options...) }
	return newVariant("impl=OPA", run, func(results rego.ResultSet) (string, error) {
		if len(results) != 1 {
			return "", fmt.Errorf("the query has %d results", len(results))
		}
		var messages []string
		err := json.Unmarshal(encodeJSON(results[0].Expressions[0].Value), &messages)
		return describeMessages(messages), err
	})
}

// newCELVariant evaluates a checked and optimised program on a prepared activation, with no cost tracking.
func newCELVariant(rule string, obj runtime.Object) variant {
	env := must(cel.NewEnv(cel.Variable("object", cel.DynType),
		cel.OptionalTypes(), ext.Bindings(), ext.Strings(), ext.TwoVarComprehensions()))
	checked, issues := env.Compile(readPeerSource(rule + ".cel"))
	program := must(env.Program(must(checked, issues.Err()), cel.EvalOptions(cel.OptOptimize)))
	input := must(cel.NewActivation(map[string]any{"object": toUnstructured(obj).Object}))
	run := func() (ref.Val, error) {
		value, _, err := program.Eval(input)
		return value, err
	}
	return newVariant("impl=CEL", run, func(value ref.Val) (string, error) {
		native, err := value.ConvertToNative(reflect.TypeFor[[]string]())
		messages, _ := native.([]string)
		return describeMessages(messages), err
	})
}

// readPeerSource returns a peer's rule. The built-in APIs are written into it, so that they are constants.
func readPeerSource(file string) string {
	groups, plurals := listBuiltinNames()
	source := string(must(peerSources.ReadFile("peers/" + file)))
	return strings.NewReplacer("$GROUPS", string(encodeJSON(groups)), "$PLURALS", string(encodeJSON(plurals))).Replace(source)
}

// listBuiltinNames returns the kinds and plurals of each group that client-go knows, and all the plurals.
func listBuiltinNames() (groups map[string]map[string]bool, plurals map[string]bool) {
	groups, plurals = map[string]map[string]bool{}, map[string]bool{}
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if !scheme.Scheme.Recognizes(gvk.GroupVersion().WithKind(gvk.Kind + "List")) {
			continue
		}
		if groups[gvk.Group] == nil {
			groups[gvk.Group] = map[string]bool{}
		}
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		groups[gvk.Group][gvk.Kind], groups[gvk.Group][plural.Resource], plurals[plural.Resource] = true, true, true
	}
	return groups, plurals
}

// describeMessages reads the reason code that each of a peer's messages starts with.
func describeMessages(messages []string) string {
	reasons := make([]string, len(messages))
	for i, message := range messages {
		reasons[i], _, _ = strings.Cut(message, ":")
	}
	return describeReasons(reasons)
}

func describeReasons(reasons []string) string {
	if len(reasons) == 0 {
		return pass
	}
	slices.Sort(reasons)
	return strings.Join(slices.Compact(reasons), " ")
}
