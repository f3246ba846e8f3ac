package policy

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

var (
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]{3,30}$`)
	groupID   = regexp.MustCompile(`^S[A-Z0-9]{3,30}$`)
	channelID = regexp.MustCompile(`^[CG][A-Z0-9]{3,30}$`)

	namespaceName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)
	namespaceGlob = regexp.MustCompile(`^[a-z0-9*?]([a-z0-9*?-]{0,61}[a-z0-9*?])?$`)

	// No leading zero, which YAML tools disagree about: 010 is 8 or 10.
	countPattern = regexp.MustCompile(`^(0|[1-9]\d{0,5})$`)
	// Kubernetes' own parser takes exponents that cost minutes to expand, and reads
	// a memory of 512m as half a byte, so only the everyday forms reach it.
	cpuPattern    = regexp.MustCompile(`^(\d{1,4}(\.\d{1,3})?|\d{1,7}m)$`)
	memoryPattern = regexp.MustCompile(`^\d{1,6}(\.\d{1,3})?([KMGT]i|[kMGT])$`)
)

func checkUser(value string) (problem, fix string) {
	return strictyaml.Matching(userID, "is not a user ID", "use an ID such as U012AB3CD (Copy member ID, in the Slack profile)")(value)
}

// CheckPerson is the rule for the ID of a user or a user group.
func CheckPerson(value string) (problem, fix string) {
	if userID.MatchString(value) || groupID.MatchString(value) {
		return "", ""
	}
	return "is not a user ID or a user group ID", "use an ID such as U012AB3CD or S012AB3CD (Copy member ID or Copy group ID, in Slack)"
}

// CheckChannel is the rule for a channel's ID.
func CheckChannel(value string) (problem, fix string) {
	return strictyaml.Matching(channelID, "is not a channel ID",
		"use an ID such as C012AB3CD (at the foot of the channel's details in Slack)")(value)
}

// CheckNamespace is the rule for a namespace's name.
func CheckNamespace(value string) (problem, fix string) {
	return strictyaml.Matching(namespaceName, "is not a namespace's name", "use lower-case letters, digits and hyphens")(value)
}

func checkGlob(value string) (problem, fix string) {
	return strictyaml.Matching(namespaceGlob, "is not a namespace or a glob",
		`use lower-case letters, digits, hyphens, * and ?, as in "team-*"`)(value)
}

func checkAction(rights []string) strictyaml.Rule {
	return func(value string) (problem, fix string) {
		if value == All || slices.Contains(rights, value) {
			return "", ""
		}
		return "is not an action", strictyaml.DidYouMean(value, rights)
	}
}

func checkKubernetesName(value string) (problem, fix string) {
	switch {
	case isSystemName(value):
		return "belongs to Kubernetes itself", "use a name that does not start with system:"
	case value != strings.TrimSpace(value) || strings.ContainsAny(value, "\n\t"):
		return "has stray white space", "remove it"
	}
	return "", ""
}

func (f *reader) count(n *yaml.Node, key string) *int32 {
	text := f.Word(n, key,
		strictyaml.Matching(countPattern, "is not a replica count", "write a whole number from 0 to 999999, with no leading zero"))
	count, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		return nil // absent, or already reported
	}
	return new(int32(count))
}

func (f *reader) ceiling(n *yaml.Node, key string, check strictyaml.Rule) *resource.Quantity {
	text := f.Word(n, key, check)
	if text == "" {
		return nil
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.IsZero() {
		f.Add(n.Line, key+": "+strictyaml.Quote(text)+" allows nothing", "raise it, or remove the key to set no ceiling")
		return nil
	}
	return &quantity
}
