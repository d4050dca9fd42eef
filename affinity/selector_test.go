package affinity_test

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

const (
	mismatch        = "selectorMismatch required[0].labelSelector"
	invalidSelector = "selectorInvalid required[0].labelSelector"
	invalidKeys     = "selectorInvalid required[0].matchLabelKeys"
)

func withTermSelecting(key, operator, values string) edit {
	return withRequiredTerm(onHost, "labelSelector: "+formatExpression(key, operator, values))
}

func formatNumbers(from, to int) string {
	var items []string
	for n := from; n <= to; n++ {
		items = append(items, "'"+strconv.Itoa(n)+"'")
	}
	return strings.Join(items, ",")
}

func TestControllersAddLabels(t *testing.T) {
	table{
		"a Deployment has a template hash":   {pods: newPods(withTermSelecting(hashLabel, "Exists", ""))},
		"a Deployment has no revision":       {pods: newPods(withTermSelecting(revisionLabel, "Exists", "")), expected: mismatch},
		"a Deployment has no pod name":       {pods: newPods(withTermSelecting(nameLabel, "Exists", "")), expected: mismatch},
		"a Deployment has no pod index":      {pods: newPods(withTermSelecting(indexLabel, "Exists", "")), expected: mismatch},
		"a StatefulSet has a revision":       {pods: newPods(statefulSet, withTermSelecting(revisionLabel, "Exists", ""))},
		"a StatefulSet has pod names":        {pods: newPods(statefulSet, withTermSelecting(nameLabel, "Exists", ""))},
		"a StatefulSet has pod indexes":      {pods: newPods(statefulSet, withTermSelecting(indexLabel, "Exists", ""))},
		"a StatefulSet has no template hash": {pods: newPods(statefulSet, withTermSelecting(hashLabel, "Exists", "")), expected: mismatch},
		"a ReplicaSet adds nothing":          {pods: newPods(withKind("ReplicaSet"), withTermSelecting(hashLabel, "Exists", "")), expected: mismatch},
		"a ReplicaSet keeps its own hash":    {pods: newPods(withKind("ReplicaSet"), withLabel(hashLabel, "abc"), withTermSelecting(hashLabel, "In", "abc"))},
		"the hash overwrites the template's": {pods: newPods(withLabel(hashLabel, "abc"), withTermSelecting(hashLabel, "In", "abc")), expected: mismatch},
		"so does the revision":               {pods: newPods(statefulSet, withLabel(revisionLabel, "abc"), withTermSelecting(revisionLabel, "In", "abc")), expected: mismatch},
		"so does the index":                  {pods: newPods(statefulSet, withLabel(indexLabel, "0"), withTermSelecting(indexLabel, "In", "'0'")), expected: mismatch},
		"a hash is not the empty value":      {pods: newPods(withTermSelecting(hashLabel, "In", "''")), expected: mismatch},
		"a hash is in no list":               {pods: newPods(withLabel(hashLabel, "abc"), withTermSelecting(hashLabel, "NotIn", "abc"))},
		"a hash is never absent":             {pods: newPods(withTermSelecting(hashLabel, "DoesNotExist", "")), expected: mismatch},
	}.run(t)
}

func TestSelectorMustMatchEveryReplica(t *testing.T) {
	withIndexTerm := func(operator, values string) edit { return withTermSelecting(indexLabel, operator, values) }
	table{
		"its own labels":             {pods: newPods(validTerm)},
		"another workload's labels":  {pods: newPods(withRequiredTerm(otherLabels, onHost)), expected: mismatch},
		"one label of two":           {pods: newPods(withRequiredTerm("labelSelector: {matchLabels: {app: web, tier: back}}", onHost)), expected: mismatch},
		"every index":                {pods: newPods(statefulSet, withIndexTerm("In", "'2', '0', '1', '7'"))},
		"not the last index":         {pods: newPods(statefulSet, withIndexTerm("In", "'0', '1', '3'")), expected: mismatch},
		"one index three times":      {pods: newPods(statefulSet, withIndexTerm("In", "'0', '0', '0'")), expected: mismatch},
		"an index with a leading 0":  {pods: newPods(statefulSet, withIndexTerm("In", "'0', '01', '2'")), expected: mismatch},
		"an index that wraps around": {pods: newPods(statefulSet, withIndexTerm("In", "'0', '1', '18446744073709551618'")), expected: mismatch},
		"from the first ordinal":     {pods: newPods(statefulSet, withFirstOrdinal(9), withIndexTerm("In", "'9', '10', '11'"))},
		"before the first ordinal":   {pods: newPods(statefulSet, withFirstOrdinal(1), withIndexTerm("In", "'0', '1', '2'")), expected: mismatch},
		"a replica ruled out":        {pods: newPods(statefulSet, withIndexTerm("NotIn", "'2'")), expected: mismatch},
		"no replica ruled out":       {pods: newPods(statefulSet, withFirstOrdinal(1), withIndexTerm("NotIn", "'0', '4', '', x"))},
		"all of 300":                 {pods: newPods(statefulSet, withReplicas(300), withIndexTerm("In", formatNumbers(0, 299)))},
		"all but one of 300":         {pods: newPods(statefulSet, withReplicas(300), withIndexTerm("In", formatNumbers(1, 300))), expected: mismatch},
		"three of two billion":       {pods: newPods(statefulSet, withReplicas(math.MaxInt32), withIndexTerm("In", formatNumbers(0, 2))), expected: mismatch},
		"text names no replica":      {pods: newPods(statefulSet, withReplicas(math.MaxInt32), withIndexTerm("NotIn", "a, '1.0'"))},
		"every pod name":             {pods: newPods(statefulSet, withTermSelecting(nameLabel, "In", "web-0, web-1, web-2"))},
		"a pod name ruled out":       {pods: newPods(statefulSet, withTermSelecting(nameLabel, "NotIn", "web-1")), expected: mismatch},
		"other pods' names":          {pods: newPods(statefulSet, withTermSelecting(nameLabel, "NotIn", "db-1, web1, '1', web-a, web-3"))},
	}.run(t)
}

func TestNilAndEmptySelectors(t *testing.T) {
	const missing = "selectorMissing constraints[0].labelSelector"
	withScheduleAnyway := func(members ...string) edit { return withConstraint(append(members, onHost, scheduleAnyway)...) }
	table{
		"nil in a term":                    {pods: newPods(withRequiredTerm(onHost)), expected: "selectorMissing required[0].labelSelector"},
		"nil in a constraint":              {pods: newPods(withScheduleAnyway()), expected: missing},
		"empty in a term":                  {pods: newPods(withRequiredTerm("labelSelector: {}", onHost))},
		"empty in a constraint":            {pods: newPods(withScheduleAnyway("labelSelector: {}")), expected: missing},
		"expressions only":                 {pods: newPods(withScheduleAnyway("labelSelector: " + formatExpression("app", "Exists", "")))},
		"empty, with a key that pods have": {pods: newPods(withScheduleAnyway("labelSelector: {}", "matchLabelKeys: [absent, app]"))},
		"empty, with the hash":             {pods: newPods(withScheduleAnyway("labelSelector: {}", "matchLabelKeys: ["+hashLabel+"]"))},
		"empty, with a key that pods lack": {pods: newPods(withScheduleAnyway("labelSelector: {}", "matchLabelKeys: [absent]")), expected: missing},
	}.run(t)
}

func TestLabelKeys(t *testing.T) {
	const byMatch, byMismatch = "labelKeysExcludeSiblings required[0].matchLabelKeys", "labelKeysExcludeSiblings required[0].mismatchLabelKeys"
	withMatchKeys := func(keys string) edit { return withRequiredTerm(ownLabels, onHost, "matchLabelKeys: ["+keys+"]") }
	withMismatchKeys := func(keys string) edit { return withRequiredTerm(ownLabels, onHost, "mismatchLabelKeys: ["+keys+"]") }
	table{
		"match on shared labels":            {pods: newPods(withMatchKeys("tier, " + hashLabel))},
		"match on a label the pods lack":    {pods: newPods(withMatchKeys(indexLabel))},
		"match on the index":                {pods: newPods(statefulSet, withMatchKeys("tier, "+indexLabel)), expected: byMatch},
		"match on the name":                 {pods: newPods(statefulSet, withMatchKeys(nameLabel)), expected: byMatch},
		"mismatch on a shared label":        {pods: newPods(withMismatchKeys("absent, tier")), expected: byMismatch},
		"mismatch on the hash":              {pods: newPods(withMismatchKeys(hashLabel)), expected: byMismatch},
		"mismatch on the revision":          {pods: newPods(statefulSet, withMismatchKeys(revisionLabel)), expected: byMismatch},
		"mismatch on a per-pod label":       {pods: newPods(statefulSet, withMismatchKeys(indexLabel+", "+nameLabel))},
		"mismatch on a label the pods lack": {pods: newPods(withMismatchKeys("absent"))},
		"in a constraint": {
			pods:     newPods(statefulSet, withConstraint(ownLabels, onHost, scheduleAnyway, "matchLabelKeys: ["+indexLabel+"]")),
			expected: "labelKeysExcludeSiblings constraints[0].matchLabelKeys",
		},
	}.run(t)
}

// A term that makes the API server reject the pods is reported alone, beside a valid term, and for one replica.
func TestInvalidSelectors(t *testing.T) {
	// A long list of keys takes another path through the code than a short one.
	manyKeys := formatNumbers(1, 40)
	rows := table{}
	for name, tc := range map[string]struct{ members, expected string }{
		"a bad value":                        {invalidLabels, invalidSelector},
		"a bad key":                          {"labelSelector: " + formatExpression("a/b/c", "DoesNotExist", ""), invalidSelector},
		"an unknown operator":                {"labelSelector: " + formatExpression("app", "Equals", "web"), invalidSelector},
		"In with no values":                  {"labelSelector: " + formatExpression("app", "In", ""), invalidSelector},
		"Exists with values":                 {"labelSelector: " + formatExpression("app", "Exists", "web"), invalidSelector},
		"a bad namespace selector":           {ownLabels + ", namespaces: [shop], namespaceSelector: " + formatExpression("team", "In", ""), "selectorInvalid required[0].namespaceSelector"},
		"a bad match key":                    {ownLabels + ", matchLabelKeys: [not valid]", invalidKeys},
		"a bad mismatch key":                 {ownLabels + ", mismatchLabelKeys: [not valid]", "selectorInvalid required[0].mismatchLabelKeys"},
		"a key in both lists":                {ownLabels + ", matchLabelKeys: [absent], mismatchLabelKeys: [absent]", invalidKeys},
		"the same among many":                {ownLabels + ", matchLabelKeys: [absent, " + manyKeys + "], mismatchLabelKeys: [absent]", invalidKeys},
		"a key in matchLabels":               {ownLabels + ", matchLabelKeys: [app]", invalidKeys},
		"a key in an expression":             {"labelSelector: " + formatExpression(hashLabel, "Exists", "") + ", matchLabelKeys: [" + hashLabel + "]", invalidKeys},
		"a key listed twice":                 {ownLabels + ", matchLabelKeys: [tier, tier]", invalidKeys},
		"listed twice among many":            {ownLabels + ", matchLabelKeys: [tier, " + manyKeys + ", tier]", invalidKeys},
		"many keys, once each":               {ownLabels + ", matchLabelKeys: [tier, " + manyKeys + "]", ""},
		"an absent key listed twice":         {ownLabels + ", matchLabelKeys: [absent, absent]", ""},
		"an absent key in the selector once": {"labelSelector: " + formatExpression("absent", "DoesNotExist", "") + ", matchLabelKeys: [absent]", ""},
		"an absent key in the selector twice": {
			"labelSelector: {matchExpressions: [{key: absent, operator: DoesNotExist}, {key: absent, operator: NotIn, values: [a]}]}, matchLabelKeys: [absent]",
			invalidKeys,
		},
	} {
		term := withRequiredTerm(tc.members, onHost)
		rows[name] = row{pods: newPods(term), expected: tc.expected}
		rows[name+", beside a valid term"] = row{pods: newPods(term, validTerm), expected: tc.expected}
		rows[name+", for one replica"] = row{pods: newPods(term, withReplicas(1)), expected: tc.expected}
	}
	rows.run(t)

	table{
		"match keys with no selector":        {pods: newPods(withRequiredTerm(onHost, "matchLabelKeys: [absent]"), validTerm), expected: invalidKeys},
		"mismatch keys with no selector":     {pods: newPods(withRequiredTerm(onHost, "mismatchLabelKeys: [absent]"), validTerm), expected: "selectorInvalid required[0].mismatchLabelKeys"},
		"in a constraint":                    {pods: newPods(validTerm, withConstraint(invalidLabels, onHost, scheduleAnyway)), expected: "selectorInvalid constraints[0].labelSelector"},
		"many keys with no selector":         {pods: newPods(withRequiredTerm(onHost, "matchLabelKeys: ["+strings.Repeat("absent,", 40)+"]"), validTerm), expected: invalidKeys},
		"beside a host port":                 {pods: newPods(hostPort, withRequiredTerm(invalidLabels, onHost)), expected: invalidSelector},
		"its other violations do not matter": {pods: newPods(withRequiredTerm(invalidLabels, onZone), validTerm), expected: invalidSelector},
	}.run(t)
}
