// Command tablegen writes crdshadow's table of built-in resources.
//
// Releases up to the last one in observed.tsv come from the discovery of real API servers with every API enabled.
// Later ones are derived from that release of the k8s.io/api module. Run it with "go generate ./...".
package main

//go:generate go run . -o ../../crdshadow/table_gen.go

import (
	"flag"
	"fmt"
	"os"
)

// newestMinor is the newest release of k8s.io/api, v0.N.0, that the table covers.
const newestMinor = 38

func main() {
	output := flag.String("o", "table_gen.go", "the file to write")
	flag.Parse()
	if err := generateTable(*output); err != nil {
		fmt.Fprintln(os.Stderr, "tablegen:", err)
		os.Exit(1)
	}
}

func generateTable(output string) error {
	releases, err := readObserved(observedTSV)
	if err != nil {
		return err
	}
	last := releases[len(releases)-1]
	previousModule, err := readModule(last.minor)
	if err != nil {
		return err
	}
	for last.minor < newestMinor {
		module, err := readModule(last.minor + 1)
		if err != nil {
			return err
		}
		last, previousModule = deriveNextRelease(last, previousModule, module), module
		releases = append(releases, last)
	}
	source, err := renderTable(releases)
	if err != nil {
		return err
	}
	return os.WriteFile(output, source, 0o600)
}
