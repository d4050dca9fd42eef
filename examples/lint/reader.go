package main

import (
	"iter"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// reader converts files to manifests.
type reader struct {
	defaultNamespace string
	// retainedKinds are the kinds that the policy validates or looks up. The content of other objects is discarded.
	retainedKinds map[schema.GroupKind]bool
}

// readManifests returns every object and every read error of files, in input order. It parses in parallel.
func (r reader) readManifests(files iter.Seq[file]) []*manifest {
	type job struct {
		section     section
		file        string
		isFileStart bool
		// documents holds the manifests of each document in the section.
		documents [][]*manifest
	}
	var jobs []*job
	forEachParallel(func(yield func(*job) bool) {
		for f := range files {
			firstIndex := len(jobs)
			for s := range f.iterateSections {
				j := &job{section: s, file: f.name, isFileStart: len(jobs) == firstIndex}
				if jobs = append(jobs, j); !yield(j) {
					return
				}
			}
		}
	}, func(j *job) {
		base := origin{file: j.file, helmTemplate: j.section.findHelmTemplate()}
		for _, d := range j.section.parse() {
			j.documents = append(j.documents, r.readDocument(base, d))
		}
		j.section = section{}
	})

	var manifests []*manifest
	documentNumber := 0
	for _, j := range jobs {
		if j.isFileStart {
			documentNumber = 0
		}
		for _, documentManifests := range j.documents {
			documentNumber++
			for _, m := range documentManifests {
				m.document = documentNumber
				manifests = append(manifests, m)
			}
		}
	}
	return manifests
}
