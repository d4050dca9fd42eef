package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/kubevet/kubevet/validate"
)

// Files is the content of an installation's policy files.
type Files struct {
	Policy, Alternate string
	// HasAlternate tells an absent file from an empty one, which is invalid.
	HasAlternate bool
}

// ReadFiles reads the policy files. The alternate may be absent, as it is from the ConfigMap except during a policy change.
func (in *Installation) ReadFiles() (files Files, err error) {
	if files.Policy, err = readPolicyFile(in.PolicyPath); err != nil {
		return Files{}, fmt.Errorf("reading the policy: %w", err)
	}
	if in.AlternatePath == "" {
		return files, nil
	}
	files.Alternate, err = readPolicyFile(in.AlternatePath)
	if files.HasAlternate = err == nil; err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Files{}, fmt.Errorf("reading the alternate policy: %w", err)
	}
	return files, nil
}

// readPolicyFile stops one byte past validate.MaxPolicyBytes, which is enough for the parser to reject the file.
func readPolicyFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, validate.MaxPolicyBytes+1))
	return string(content), err
}

// ComputeChecksums returns the SHA-256 of each file as sha256sum prints it, or "" for an absent alternate.
func (f Files) ComputeChecksums() (policy, alternate string) {
	if f.HasAlternate {
		alternate = fmt.Sprintf("%x", sha256.Sum256([]byte(f.Alternate)))
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(f.Policy))), alternate
}
