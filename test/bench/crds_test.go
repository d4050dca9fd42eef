package bench

import (
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type (
	crd        = apiextensionsv1.CustomResourceDefinition
	schemaNode = apiextensionsv1.JSONSchemaProps
)

func newSmallCRD() *crd { return newCRD(1) }

// newLargeCRD is about 500 KB of JSON, like a CRD that embeds a few pod templates.
func newLargeCRD() *crd { return newCRD(74) }

func newCRD(sections int) *crd {
	root := newObjectSchema(sections, func(string) schemaNode { return newSchemaSection() })
	return &crd{
		APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition",
		Name: "widgets.shop.example.com",
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "shop.example.com",
			Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{
				Kind: "Widget", ListKind: "WidgetList", Plural: "widgets", Singular: "widget",
				ShortNames: []string{"wg"}, Categories: []string{"shop"},
			},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
			}},
		},
	}
}

// newSchemaSection is about 7 KB of schema. As in generated CRDs, most of it is descriptions, with quotes and line breaks.
func newSchemaSection() schemaNode {
	return newObjectSchema(3, func(i string) schemaNode {
		item := newObjectSchema(8, func(j string) schemaNode {
			return schemaNode{Type: "string", Description: strings.Repeat("Setting "+j+" says how the widget is run, and may be left out.\n", 3) +
				`It defaults to "auto", and cannot be changed.`}
		})
		if i != "0" {
			return item
		}
		return schemaNode{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &item}}
	})
}

func newObjectSchema(fields int, property func(i string) schemaNode) schemaNode {
	node := schemaNode{Type: "object", Description: "A group of settings.", Properties: map[string]schemaNode{}}
	names := generateItems(fields, func(i string) string {
		node.Properties["setting"+i] = property(i)
		return "setting" + i
	})
	node.Required = names[:1]
	return node
}
