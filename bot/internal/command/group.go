package command

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// MaxTargets is the most workloads that one request changes.
const MaxTargets = 25

const maxFactor = 100

var factorShape = regexp.MustCompile(`^([0-9]{1,4}(?:\.[0-9]{1,2})?)[x×]$`)

// Group makes a scale or a restart one of several workloads. The write's own target then has no name, and holds what they share.
// It is stored in buttons, so fields are only added.
type Group struct {
	// Names are as typed, such as "web" or "shop/deploy/web". So 25 of them fit a button.
	Names []string `json:"names,omitempty"`
	// Using takes the place of Names, and means the workloads that read it.
	Using actions.Source `json:"using,omitzero"`
	// Percent of each one's present count, if set, takes the place of Count.
	Count   int32 `json:"count,omitempty"`
	Percent int32 `json:"percent,omitempty"`
}

// Replicas returns the count for a workload that has so many now. A fraction is rounded up, so no factor stops the last pod.
func (g Group) Replicas(now int32) int32 {
	if g.Percent == 0 {
		return g.Count
	}
	return int32(min((int64(now)*int64(g.Percent)+99)/100, math.MaxInt32))
}

// Targets returns what each name says, added to what they share.
func (g Group) Targets(shared actions.Target) ([]actions.Target, error) {
	if len(g.Names) > MaxTargets {
		return nil, TooManyTargets(len(g.Names))
	}
	targets := make([]actions.Target, len(g.Names))
	for i, name := range g.Names {
		targets[i] = actions.Target{Cluster: shared.Cluster, Namespace: shared.Namespace}
		if err := readName(&words{plain: []word{{text: name}}}, &targets[i]); err != nil {
			return nil, err
		}
		targets[i].Kind = cmp.Or(targets[i].Kind, shared.Kind)
	}
	return targets, nil
}

// With returns the group with its i-th name replaced by the object that it may have meant.
func (g Group) With(i int, target actions.Target) *Group {
	g.Names = slices.Clone(g.Names)
	g.Names[i] = target.Namespace + "/" + target.Name
	if _, typeable := actions.ParseKind(string(target.Kind)); typeable {
		g.Names[i] = strings.ToLower(string(target.Kind)) + "/" + g.Names[i]
	}
	return &g
}

// TooManyTargets refuses a request about more than [MaxTargets] workloads.
func TooManyTargets(count int) error {
	return &Error{
		fmt.Sprintf("That is %d workloads, and I change at most %d at once. Nothing was changed.", count, MaxTargets),
		"Name them in smaller groups.",
	}
}

func (g *Group) validate(write Write) error {
	if g == nil {
		return nil
	}
	source := g.Using.Secret + g.Using.ConfigMap
	spec, _ := Lookup(write.Verb)
	if spec.parseGroup == nil || (len(g.Names) == 0) == (source == "") || g.Percent < 0 || g.Percent > 100*maxFactor {
		return &Error{"I cannot tell which workloads this button is for.", "Type the command again."}
	}
	if source != "" {
		return checkName(source)
	}
	targets, err := g.Targets(write.Change.Target)
	for _, target := range targets {
		if target.Kind == actions.KindPod || target.Kind != "" && !slices.Contains(spec.Kinds, target.Kind) {
			return &Error{fmt.Sprintf("“%s” does not work on a %s in a list.", write.Verb, target.Kind), "Name only workloads."}
		}
	}
	return err
}

// readGroup returns nil, and takes nothing, if the line is about one workload as it stands.
func (s Spec) readGroup(w *words, shared actions.Target, terms Terms) (Request, error) {
	if s.parseGroup == nil {
		return nil, nil
	}
	rest := *w
	rest.options = slices.Clone(w.options)
	if kind, isKind := actions.ParseKind(rest.peek(0)); isKind && len(rest.plain) > 1 && !factorShape.MatchString(rest.peek(1)) {
		shared.Kind, rest.afterKind = kind, w.kubectl
		rest.next()
	}
	write := Write{Verb: s.Verb, Change: actions.Change{Target: shared, Action: s.Action}, Terms: terms}
	if err := s.parseGroup(&rest, &write); err != nil || write.Group == nil {
		return nil, err
	}
	// The names are read again without the line, where a word before a slash would pass for a namespace.
	for _, name := range write.Group.Names {
		if err := readName(&words{plain: []word{{text: name}}, kubectl: true}, &actions.Target{Kind: shared.Kind}); err != nil && w.kubectl {
			return nil, err
		}
	}
	*w = rest
	return write, write.Group.validate(write)
}

// takeNames takes "web,cart", "web, cart" or "web, cart and orders", and kubectl's "deploy/web deploy/cart" or "deploy web cart".
func takeNames(w *words) []string {
	list := w.next()
	for len(w.plain) > 0 {
		switch next := w.peek(0); {
		case next == "and" && len(w.plain) > 1:
			w.next()
			list += "," + w.next()
		case strings.HasPrefix(next, ","), strings.HasSuffix(list, ",") && !looksNumeric(next) && !factorShape.MatchString(next):
			list += w.next()
		case strings.Contains(list, "/") && strings.Contains(next, "/"), w.afterKind && !looksNumeric(next) && !factorShape.MatchString(next):
			list += "," + w.next()
		default:
			return splitNames(list)
		}
	}
	return splitNames(list)
}

func splitNames(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
}

func parseScaleGroup(w *words, r *Write) error {
	group := Group{Names: takeNames(w)}
	text, given := w.option("replicas")
	if !given {
		w.accept("to")
		text = w.next()
		_ = w.accept("replicas") || w.accept("pods")
	}
	factor := factorShape.FindStringSubmatch(strings.ToLower(text))
	switch {
	case len(group.Names) == 0, len(group.Names) == 1 && factor == nil:
		return nil
	case text == "":
		return &Error{"The count is missing.", "Give one for all, as in web,cart 5, or a factor, as in web,cart 2x."}
	case factor == nil:
		var err error
		group.Count, err = Replicas(text)
		r.Group = &group
		return err
	}
	times, _ := strconv.ParseFloat(factor[1], 64) // it has the shape of one
	if times == 0 || times > maxFactor {
		return &Error{fmt.Sprintf("“%s” is not a factor that I can use.", text), fmt.Sprintf("Use more than 0x and at most %dx.", maxFactor)}
	}
	group.Percent, r.Group = int32(math.Round(100*times)), &group
	return nil
}

func parseRestartGroup(w *words, r *Write) error {
	if len(w.plain) > 1 && w.accept("using") {
		return parseUsing(w, r)
	}
	if names := takeNames(w); len(names) > 1 {
		r.Group = &Group{Names: names}
	}
	return nil
}

// parseUsing takes [NAMESPACE/]secret/NAME or configmap/NAME, with a space in place of the last slash as kubectl allows.
func parseUsing(w *words, r *Write) error {
	typed := w.next()
	if !strings.Contains(typed, "/") && len(w.plain) > 0 {
		typed += "/" + w.next()
	}
	unclear := &Error{fmt.Sprintf("“%s” names no Secret or ConfigMap.", typed), "Type it like using secret/db-creds or using configmap/app."}
	parts := strings.Split(typed, "/")
	if len(parts) == 3 {
		if err := setNamespace(&r.Change.Target, parts[0]); err != nil {
			return err
		}
		parts = parts[1:]
	}
	if len(parts) != 2 || checkName(parts[1]) != nil {
		return unclear
	}
	switch parts[0] {
	case "secret", "secrets":
		r.Group = &Group{Using: actions.Source{Secret: parts[1]}}
	case "configmap", "configmaps", "cm":
		r.Group = &Group{Using: actions.Source{ConfigMap: parts[1]}}
	default:
		return unclear
	}
	if r.Change.Target.Kind != "" {
		return &Error{"“using” finds workloads of every kind.", "Leave out the kind before it."}
	}
	return nil
}
