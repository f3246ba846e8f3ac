package policy

import (
	"cmp"
	"slices"
	"strings"
)

// Identity is who a person is to Kubernetes.
type Identity struct {
	Name   string
	Groups []string
}

// KubernetesIdentity returns the name to put to an access review: the one that
// the policy maps the user to, or else their email. checked is false when the
// policy asks for no review. A person with no usable name gets a *Denial.
func (p *Policy) KubernetesIdentity(user, email string) (id Identity, checked bool, err error) {
	if !p.checkKubernetes {
		return Identity{}, false, nil
	}
	const next = "Ask whoever keeps the policy to give you a username under kubernetesCheck.users."
	mapped := p.identities[user]
	id = Identity{Name: cmp.Or(mapped.Name, strings.TrimSpace(email)), Groups: slices.Clone(mapped.Groups)}
	switch {
	case id.Name == "":
		return Identity{}, true, &Denial{
			Cause: "The policy has Kubernetes check each person, and Slack gave no email address for you.",
			Next:  next,
		}
	case isSystemName(id.Name):
		return Identity{}, true, &Denial{
			Cause: `Your email address starts with "system:", which Kubernetes keeps for its own components.`,
			Next:  next,
		}
	}
	return id, true, nil
}

func isSystemName(name string) bool { return strings.HasPrefix(strings.ToLower(name), "system:") }
