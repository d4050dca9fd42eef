package main

import (
	"encoding/json"
	"errors"
	"io"

	yamlv2 "go.yaml.in/yaml/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubevet/kubevet/validate"
)

// inferKinds prints a customKinds entry for each CRD among the inputs. A policy cannot declare a kind twice, so the last
// CRD of a kind wins.
func inferKinds(opts options, stdin io.Reader, r *report) error {
	manifests := reader{retainedKinds: map[schema.GroupKind]bool{crdKind: true}}.readManifests(readInputFiles(opts, stdin))
	kinds, indexByKind, hasCRD := []validate.CustomKind{}, map[schema.GroupKind]int{}, false
	for _, m := range manifests {
		if m.json == nil {
			continue
		}
		hasCRD = true
		kind, err := inferKind(m)
		groupKind := schema.GroupKind{Group: kind.Group, Kind: kind.Kind}
		switch index, isRepeated := indexByKind[groupKind]; {
		case errors.Is(err, validate.ErrNothingToInfer):
			m.notes = append(m.notes, "skipped: "+err.Error())
		case err != nil:
			m.err = err
		case isRepeated:
			kinds[index] = kind
		default:
			indexByKind[groupKind], kinds = len(kinds), append(kinds, kind)
		}
	}
	locateFindings(manifests)
	for _, m := range manifests {
		r.addManifest(m)
	}
	if !hasCRD {
		return errors.New("no input: found no CustomResourceDefinition")
	}
	return writeCustomKinds(r.streams.stdout, kinds)
}

func inferKind(m *manifest) (validate.CustomKind, error) {
	crd, err := m.decodeObject()
	if err != nil {
		return validate.CustomKind{}, err
	}
	return validate.InferCustomKind(crd)
}

// writeCustomKinds converts through a MapSlice, which keeps the keys in the order of the Go fields.
func writeCustomKinds(w io.Writer, kinds []validate.CustomKind) error {
	data, err := json.Marshal(map[string][]validate.CustomKind{"customKinds": kinds})
	if err != nil {
		return err
	}
	var document yamlv2.MapSlice
	if err := yamlv2.Unmarshal(data, &document); err != nil {
		return err
	}
	encoder := yamlv2.NewEncoder(w)
	return errors.Join(encoder.Encode(document), encoder.Close())
}
