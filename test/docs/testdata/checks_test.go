package checks

import (
	"testing"

	"github.com/kubevet/kubevet/validate/validatetest"
	appsv1 "k8s.io/api/apps/v1"
)

func TestRequiredLabels(t *testing.T) {
	validatetest.Run(t, validatetest.Policy("rules: [{checks: {requiredLabels: {keys: [owner]}}}]", WithRequiredLabels), []validatetest.Case{
		{Name: "present", Request: validatetest.Create(&appsv1.Deployment{Labels: map[string]string{"owner": "shop"}})},
		{Name: "missing", Request: validatetest.Create(&appsv1.Deployment{}), Denials: []string{"requiredLabels metadata.labels[owner]"}},
	})
}
