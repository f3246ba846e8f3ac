// Package policy decides who may do what, where. A policy is a list of grants,
// and whatever no grant allows is refused.
//
// The package does no I/O. The caller says who is asking (Asker), learns what
// that person may see (Policy.Admit), and then has the values of each change
// judged (Scope.Authorize). A Policy never changes, so it is safe to share.
package policy

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
)

// Words with a meaning of their own in a grant.
const (
	Members    = "members" // as a person: every full member of the workspace
	AnyChannel = "any"     // as a channel: whichever the bot is in, which the caller checks
	All        = "*"       // as an action or a namespace: every one, but nothing of nodes
)

// The two rights that change nothing, and so need no reason and no approval.
const (
	rightView = "view"
	rightLogs = "logs"
)

// A grant of rightPromote includes rightAbort, which was once a part of it.
const (
	rightPromote = "promote"
	rightAbort   = "abort"
)

// rightWatch shows a channel what its holder could ask for, so it takes no reason and no approval.
const rightWatch = "watch"

// rightFreeze never waits for approval, so a grant's only approver may use it too.
const rightFreeze = "freeze"

// Policy is a set of rules, from Simple or Parse.
type Policy struct {
	grants            []Grant
	defaultNamespaces map[string]string // by channel
	defaultClusters   map[string]string // by channel
	checkKubernetes   bool
	identities        map[string]Identity // by user
	// fromSettings changes where refusals tell people to ask for access.
	fromSettings bool
}

// Grant lets some people do some things in some places.
type Grant struct {
	Line       int      // in the file; 0 in a Simple policy
	People     []string // user ids, group ids or Members
	Channels   []string // channel ids, patterns or AnyChannel
	Clusters   []string // globs; with none, the home cluster alone
	Namespaces []string // globs
	Nodes      []string // globs
	Actions    []string // rights or All; view is implied

	ExceptNamespaces []string // globs
	// Workloads are globs. With both, a workload must match one of them and the Selector.
	Workloads []string
	Selector  labels.Selector

	// Limits on the values that a change results in. Nil means no limit.
	MinReplicas, MaxReplicas *int32
	MaxCPU, MaxMemory        *resource.Quantity

	// MaxDuration, if set, allows only timed changes where a change can be timed.
	MaxDuration time.Duration

	RequireReason bool
	Approvers     []string // if any, one of them must approve each change
	Emergency     []string // who may go ahead without approval, giving a reason
	// ApprovalChannel, if set, is the id of the channel in which the approvers are asked.
	ApprovalChannel string
}

// Asker is a person, as Slack describes them, in the channel where they asked.
type Asker struct {
	User    string
	Member  bool     // a full member: not a guest, a bot or an outsider
	Groups  []string // those of Policy.Groups that the person is in
	Channel string
	// ChannelName has no "#". It is empty if it is not known, or if another company reads the channel.
	ChannelName string
}

// Simple gives every right in every namespace to all members in the channels,
// and to the operators (user and group ids) in any channel.
func Simple(channels, operators []string) *Policy {
	p := &Policy{fromSettings: true}
	for _, g := range []Grant{
		{People: []string{Members}, Channels: channels},
		{People: operators, Channels: []string{AnyChannel}},
	} {
		if len(g.People) > 0 && len(g.Channels) > 0 {
			g.Namespaces, g.Actions = []string{All}, []string{All}
			p.grants = append(p.grants, g.clone())
		}
	}
	return p
}

// Groups lists, in order, the user groups that the policy mentions.
func (p *Policy) Groups() []string {
	var groups []string
	for i := range p.grants {
		g := &p.grants[i]
		for _, id := range slices.Concat(g.People, g.Approvers, g.Emergency) {
			if strings.HasPrefix(id, "S") {
				groups = append(groups, id)
			}
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Channels lists, in order, the channel ids that the grants name.
func (p *Policy) Channels() []string {
	var channels []string
	for i := range p.grants {
		channels = append(append(channels, p.grants[i].Channels...), p.grants[i].ApprovalChannel)
	}
	slices.Sort(channels)
	return slices.DeleteFunc(slices.Compact(channels), func(id string) bool { return id == "" || id == AnyChannel || isPattern(id) })
}

// is reports whether one entry in a list of people stands for the asker.
func (a Asker) is(id string) bool {
	return id == Members || id == a.User || slices.Contains(a.Groups, id)
}

func (a Asker) among(people []string) bool { return slices.ContainsFunc(people, a.is) }

func (a Asker) isMember() bool { return a.Member && a.User != "" }
