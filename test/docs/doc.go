// Package docs checks the manual against the code: its snippets, policies, links, reason codes and schema.
package docs

import (
	// The snippets build in a copy of this module, so it must require what they import.
	_ "sigs.k8s.io/controller-runtime/pkg/client"
)
