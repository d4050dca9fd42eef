package install

import (
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
)

// flowSchemaPrecedence is after Kubernetes' own components, and before the service-accounts FlowSchema at 9000.
const flowSchemaPrecedence = 1000

// BuildFlowSchema puts the operator's reads, discovery included, in the priority level workload-high.
//
// A request holds its seat in API Priority and Fairness while the webhook runs. By default the operator shares
// workload-low with other service accounts, so its lookups would queue behind the requests that wait for them.
func (in *Installation) BuildFlowSchema() *flowcontrolv1.FlowSchema {
	return &flowcontrolv1.FlowSchema{ObjectMeta: in.newClusterScopedMeta(), Spec: flowcontrolv1.FlowSchemaSpec{
		PriorityLevelConfiguration: flowcontrolv1.PriorityLevelConfigurationReference{Name: "workload-high"},
		MatchingPrecedence:         flowSchemaPrecedence,
		DistinguisherMethod:        &flowcontrolv1.FlowDistinguisherMethod{Type: flowcontrolv1.FlowDistinguisherMethodByNamespaceType},
		Rules: []flowcontrolv1.PolicyRulesWithSubjects{{
			Subjects: []flowcontrolv1.Subject{{
				Kind:           flowcontrolv1.SubjectKindServiceAccount,
				ServiceAccount: &flowcontrolv1.ServiceAccountSubject{Namespace: in.Namespace, Name: Name},
			}},
			ResourceRules: []flowcontrolv1.ResourcePolicyRule{{
				Verbs: []string{"get", "list", "watch"}, APIGroups: []string{flowcontrolv1.APIGroupAll}, Resources: []string{flowcontrolv1.ResourceAll},
				ClusterScope: true, Namespaces: []string{flowcontrolv1.NamespaceEvery},
			}},
			NonResourceRules: []flowcontrolv1.NonResourcePolicyRule{{Verbs: []string{"get"}, NonResourceURLs: []string{flowcontrolv1.NonResourceAll}}},
		}},
	}}
}
