package storage_test

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubevet/kubevet/storage"
)

const (
	atField      = "spec.storageClassName"
	atAnnotation = "metadata.annotations[volume.beta.kubernetes.io/storage-class]"
)

var (
	denyFast     = storage.Rule{Denied: []string{"gold", "fast"}, Fallback: "cheap"}
	allowCheap   = storage.Rule{Allowed: []string{"standard", "cheap"}, Fallback: "cheap"}
	requireClass = storage.Rule{RequireClass: true, Fallback: "cheap"}
)

func newExistsFunc(classes ...string) func(string) bool {
	return func(class string) bool { return slices.Contains(classes, class) }
}

type edit func(*storage.Claim)

// newClaims returns a list of one mutable claim with no class, then edited.
func newClaims(edits ...edit) []storage.Claim {
	c := storage.Claim{Name: "data", Spec: &corev1.PersistentVolumeClaimSpec{}}
	for _, apply := range edits {
		apply(&c)
	}
	return []storage.Claim{c}
}

func withClass(name string) edit { return func(c *storage.Claim) { c.Spec.StorageClassName = &name } }

func withAnnotation(name string) edit {
	return func(c *storage.Claim) { c.Annotations = map[string]string{corev1.BetaStorageClassAnnotation: name} }
}

// withListItem makes the claim an item of the list "claims".
func withListItem(index int, name string) edit {
	return func(c *storage.Claim) { c.Name, c.Path, c.Index, c.InList = name, field.NewPath("claims"), index, true }
}

func setImmutable(c *storage.Claim)  { c.Immutable = true }
func setPersisted(c *storage.Claim)  { c.Immutable, c.Defaulted = true, true }
func setEphemeral(c *storage.Claim)  { c.Ephemeral = true }
func setVolumeName(c *storage.Claim) { c.Spec.VolumeName = "pv-1" }

// formatResult formats each error as "reason path" and each warning as "warn reason path".
func formatResult(errs, warnings field.ErrorList) string {
	var found []string
	for i, e := range slices.Concat(errs, warnings) {
		if found = append(found, e.Origin+" "+e.Field); i >= len(errs) {
			found[i] = "warn " + found[i]
		}
	}
	return strings.Join(found, "; ")
}

func formatChanges(changes storage.Changes) string {
	var all []string
	for _, c := range changes {
		all = append(all, c.Field+" "+c.From+">"+c.To)
	}
	return strings.Join(all, "; ")
}

func parseYAML[T any](document string) *T {
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(document), value); err != nil {
		panic(err)
	}
	return value
}

func toJSON(value any) string { return string(must(json.Marshal(value))) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
