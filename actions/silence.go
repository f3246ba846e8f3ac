package actions

import (
	"regexp"
	"slices"
	"time"
)

// A silence lasts UsualSilence unless the person says otherwise, and never longer than LongestSilence, however often it is extended.
const (
	UsualSilence   = time.Hour
	LongestSilence = 24 * time.Hour
)

// pathSilence stands for a workload's silence, which is kept in Alertmanager and not in the object.
const pathSilence Path = "silence"

// Silence keeps Alertmanager from notifying anyone of a workload's alerts, for a time. It writes nothing to the cluster.
type Silence struct {
	For time.Duration `json:"for,omitempty"`
	// Selectors are filled in by planning. Alertmanager cannot match one label or another, so each becomes a silence of its own there.
	Selectors []Selector `json:"selectors,omitempty"`
	// Record is the ID of the change. Alertmanager takes no ID of ours, so it goes into the comment, and is how a lost write is found.
	Record string `json:"record,omitempty"`
	// By and Reason are for those who come across it in Alertmanager.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// End asks to end the silence of Record early.
	End bool `json:"end,omitempty"`
	// Until is its end where the person gave a time of day, however long it then waited for a yes.
	Until time.Time `json:"until,omitzero"`
}

func (Silence) name() string { return "silence" }

func (Silence) rights() []Right { return []Right{RightSilence} }

// SilenceOffer proposes a silence of the usual length.
func SilenceOffer(target Target) Offer {
	return Offer{Label: "Silence 1 h", Change: Change{Target: target, Action: Silence{}}, For: UsualSilence}
}

// CanSilence reports whether alerts about an object of this kind can be told from others by their labels.
func (k Kind) CanSilence() bool { return k.Can(HasRevisions) || k.Can(RunsToEnd) }

func (s Silence) fields(target Target) Fields {
	without, with := Values{"": ""}, Values{"": "record " + s.Record}
	if s.End {
		return Fields{{Object: target, Path: pathSilence, From: with, To: without}}
	}
	return Fields{{Object: target, Path: pathSilence, From: without, To: with}}
}

// Matcher tests one label of an alert, as Alertmanager does: a label that is missing is empty, and a regular expression is anchored.
type Matcher struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	IsRegex bool   `json:"isRegex"`
}

// Selector picks the alerts that pass all of its matchers.
type Selector []Matcher

// Compile returns the selector's test. A regular expression that is not valid passes nothing.
func (s Selector) Compile() func(labels map[string]string) bool {
	var tests []func(map[string]string) bool
	for _, m := range s {
		test := func(labels map[string]string) bool { return labels[m.Name] == m.Value }
		if m.IsRegex {
			pattern, err := regexp.Compile("^(?:" + m.Value + ")$")
			test = func(labels map[string]string) bool { return err == nil && pattern.MatchString(labels[m.Name]) }
		}
		tests = append(tests, test)
	}
	return func(labels map[string]string) bool {
		return !slices.ContainsFunc(tests, func(test func(map[string]string) bool) bool { return !test(labels) })
	}
}

// Firing is the alerts of one name that fire for a workload.
type Firing struct {
	Name string
	// Count of them fire, and Silenced of those notify nobody.
	Count, Silenced int
}
