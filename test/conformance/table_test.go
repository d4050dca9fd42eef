package conformance

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubevet/kubevet/test/controlplane"
)

const tableFile = "../../crdshadow/table_gen.go"

// resourceNames are the names of a resource other than its plural.
type resourceNames struct {
	Kind, Singular string
	Short          []string
}

type resources map[schema.GroupVersionResource]resourceNames

func TestTableEqualsDiscovery(t *testing.T) {
	for name, tc := range map[string]struct {
		flags       []string
		defaultOnly bool
	}{
		"every API enabled": {flags: []string{"--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"}},
		"served by default": {defaultOnly: true},
	} {
		t.Run(name, func(t *testing.T) {
			c := startCluster(t, controlplane.Options{APIServerFlags: tc.flags})
			release, lists := c.discover(t)
			served := indexResources(t, lists)
			table := readTable(t, version.MustParseGeneric(release).Minor(), tc.defaultOnly)
			if diff := cmp.Diff(served, table, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the table differs from the discovery of %s (-server +table):\n%s", release, diff)
			}
			t.Logf("%s serves %d resources", release, len(served))
		})
	}
}

func (c cluster) discover(t *testing.T) (release string, lists []*metav1.APIResourceList) {
	t.Helper()
	info, err := c.Discovery().ServerVersion()
	requireNoError(t, err)
	_, lists, err = c.Discovery().ServerGroupsAndResources()
	requireNoError(t, err)
	return info.GitVersion, lists
}

func indexResources(t *testing.T, lists []*metav1.APIResourceList) resources {
	t.Helper()
	found := resources{}
	for _, list := range lists {
		groupVersion, err := schema.ParseGroupVersion(list.GroupVersion)
		requireNoError(t, err)
		for _, r := range list.APIResources {
			if isSubresource := strings.Contains(r.Name, "/"); !isSubresource {
				found[groupVersion.WithResource(r.Name)] = resourceNames{r.Kind, r.SingularName, r.ShortNames}
			}
		}
	}
	return found
}

// readTable reads the source, because the table is not exported and no result reveals a version.
func readTable(t *testing.T, minor uint, defaultOnly bool) resources {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), tableFile, nil, 0)
	requireNoError(t, err)
	found := resources{}
	for node := range ast.Preorder(file) {
		literal, ok := node.(*ast.CompositeLit)
		if isRow := ok && literal.Type == nil; !isRow {
			continue
		}
		var (
			r           schema.GroupVersionResource
			n           resourceNames
			first, last uint
			byDefault   bool
		)
		requireNoError(t, scanRow(literal, &r.Group, &r.Version, &n.Kind, &r.Resource, &n.Singular, &n.Short, &first, &last, &byDefault))
		if first <= minor && minor <= last && (byDefault || !defaultOnly) {
			if _, repeated := found[r]; repeated {
				t.Errorf("the table has two rows for %s", r)
			}
			found[r] = n
		}
	}
	return found
}

func scanRow(row *ast.CompositeLit, columns ...any) error {
	if len(row.Elts) != len(columns) {
		return fmt.Errorf("a row of %s has %d columns, expected %d", tableFile, len(row.Elts), len(columns))
	}
	for i, cell := range row.Elts {
		if err := json.Unmarshal([]byte(formatJSON(cell)), columns[i]); err != nil {
			return fmt.Errorf("column %d of %s: %w", i, tableFile, err)
		}
	}
	return nil
}

// formatJSON relies on Go and JSON writing plain strings, numbers and booleans alike.
func formatJSON(cell ast.Expr) string {
	if list, ok := cell.(*ast.CompositeLit); ok {
		items := make([]string, len(list.Elts))
		for i, item := range list.Elts {
			items[i] = formatJSON(item)
		}
		return "[" + strings.Join(items, ",") + "]"
	}
	if text := types.ExprString(cell); text != "nil" {
		return text
	}
	return "null"
}
