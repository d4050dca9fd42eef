package main

import (
	_ "embed"
	"encoding/csv"
	"errors"
	"fmt"
	"strings"
)

//go:embed observed.tsv
var observedTSV string

type gvk struct{ group, version, kind string }

type resource struct {
	gvk
	plural, singular, shortNames string
	servedByDefault              bool
}

type release struct {
	minor     int
	resources map[gvk]resource
}

// readObserved reads rows of release, group, version, kind, plural, singular, short names, scope, served by default
// and source, under a header and in order of release.
func readObserved(tsv string) ([]release, error) {
	reader := csv.NewReader(strings.NewReader(tsv))
	reader.Comma, reader.FieldsPerRecord = '\t', 10
	rows, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	if len(rows) < 2 {
		return nil, errors.New("no release was observed")
	}
	var releases []release
	for _, row := range rows[1:] {
		var minor int
		if _, err := fmt.Sscanf(row[0], "1.%d", &minor); err != nil {
			return nil, fmt.Errorf("release %q: %w", row[0], err)
		}
		if n := len(releases); n == 0 || releases[n-1].minor+1 == minor {
			releases = append(releases, release{minor, map[gvk]resource{}})
		} else if releases[n-1].minor != minor {
			return nil, fmt.Errorf("release %q is out of order", row[0])
		}
		key := gvk{row[1], row[2], row[3]}
		releases[len(releases)-1].resources[key] = resource{key, row[4], row[5], row[6], row[8] == "yes"}
	}
	return releases, nil
}
