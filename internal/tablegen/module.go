package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// lifecycle is the minor releases that a kind's generated methods name, or 0 where it has no such method.
type lifecycle struct{ introduced, removed int }

// module is the resources that one release of k8s.io/api holds.
type module map[gvk]lifecycle

var (
	groupName = regexp.MustCompile(`(?m)^const GroupName = "(.*)"`)
	// A resource is a type that gets a client. Its markers are in the comments above it.
	clientType      = regexp.MustCompile(`(?m)^// \+genclient\n((?:(?://.*)?\n)*)type (\w+) struct`)
	lifecycleMethod = regexp.MustCompile(`func \(in \*(\w+)\) APILifecycle(Introduced|Removed)\(\).*\n\treturn 1, (\d+)`)
)

func readModule(minor int) (module, error) {
	download := exec.Command("go", "mod", "download", "-json", fmt.Sprintf("k8s.io/api@v0.%d.0", minor)) //nolint:gosec // Only a number varies.
	download.Dir, download.Stderr = os.TempDir(), os.Stderr
	out, err := download.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %s", download, err, out)
	}
	var downloaded struct{ Dir string }
	if err := json.Unmarshal(out, &downloaded); err != nil {
		return nil, err
	}
	registrations, err := filepath.Glob(filepath.Join(downloaded.Dir, "*", "v*", "register.go"))
	if err != nil {
		return nil, err
	}
	m := module{}
	for _, file := range registrations {
		dir := filepath.Dir(file)
		source, err := readPackage(dir)
		if err != nil {
			return nil, err
		}
		if err := m.addPackage(filepath.Base(dir), source); err != nil {
			return nil, fmt.Errorf("%s: %w", dir, err)
		}
	}
	return m, nil
}

func readPackage(dir string) (string, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return "", err
	}
	var source strings.Builder
	for _, file := range files {
		if strings.HasSuffix(file, ".pb.go") {
			continue
		}
		data, err := os.ReadFile(filepath.Clean(file))
		if err != nil {
			return "", err
		}
		source.Write(data)
	}
	return source.String(), nil
}

func (m module) addPackage(version, source string) error {
	group := groupName.FindStringSubmatch(source)
	if group == nil {
		return fmt.Errorf("version %s has no GroupName", version)
	}
	for _, match := range clientType.FindAllStringSubmatch(source, -1) {
		if isSubresourceBody := strings.Contains(match[1], "+genclient:noVerbs"); !isSubresourceBody {
			m[gvk{group[1], version, match[2]}] = lifecycle{}
		}
	}
	for _, match := range lifecycleMethod.FindAllStringSubmatch(source, -1) {
		key := gvk{group[1], version, match[1]}
		kindLifecycle, isResource := m[key]
		if !isResource {
			continue
		}
		minor, err := strconv.Atoi(match[3])
		if err != nil {
			return err
		}
		if match[2] == "Introduced" {
			kindLifecycle.introduced = minor
		} else {
			kindLifecycle.removed = minor
		}
		m[key] = kindLifecycle
	}
	return nil
}
