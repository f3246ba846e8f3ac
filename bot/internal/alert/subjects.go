package alert

import (
	"context"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// Object is something that the reader may see, and that [Message.Recognizes].
type Object struct {
	Target  actions.Target
	Aliases []string
	// Scales is the workload for which an autoscaler stands.
	Scales *actions.Target
}

// Known is what the caller has looked up.
type Known struct {
	Objects []Object
	// Owners has, by their names, what runs those of [Message.Pods] that exist.
	Owners map[string][]actions.Target
}

// confidence says how surely a mention means the alert's subject.
type confidence int

const (
	ruledOut confidence = iota
	// doubtful is a name that the message may not mean, or may mean elsewhere.
	doubtful
	// anyWord is a name that may be a word of a sentence.
	anyWord
	// placed is such a name whose namespace is mentioned too, or a node.
	placed
	// aliased is an alias of several words.
	aliased
	// explicit is a name that is given as the subject, or a pod's.
	explicit
)

// lead is a mention, or the owner that it was traced to. The pods of one workload all give the same lead.
type lead struct {
	mention
	// traced is set if the name is that of an owner.
	traced bool
	// fitting names the kinds that the object may be of.
	fitting string
}

// search weighs the mentions of one message against what is known.
type search struct {
	Message
	// byName has each object under its name, its aliases and what a pod's name keeps of it. Each is there for any namespace, and its own.
	byName map[[2]string][]Object
	kinds  []actions.Kind
	// named is set if the message gives a subject in a namespace, whether or not that is known.
	named bool

	followed map[lead]bool
	best     confidence
	subjects []actions.Target
	taken    map[actions.Target]bool
}

// Subjects returns what the message is most likely about, in the order of first mention. A pod stands for its workload, which outlives
// it. Unless sure is set, the reader has to say whether they are what is meant.
func (msg Message) Subjects(ctx context.Context, known Known) (subjects []actions.Target, sure bool, err error) {
	s := &search{Message: msg, byName: map[[2]string][]Object{}, followed: map[lead]bool{}}
	mentions := slices.Concat(msg.mentions, s.index(known.Objects))
	s.named = slices.ContainsFunc(mentions, func(m mention) bool {
		given := m.role == asSubject && (m.kind != "" || m.namespace == "") || isSurelyPod(m.name)
		return given && m.kind != actions.KindNode && !msg.isReporter(m)
	})
	for _, m := range mentions {
		if err := ctx.Err(); err != nil {
			return nil, false, err
		}
		if !msg.isReporter(m) {
			s.weigh(m, known.Owners[m.name])
		}
	}
	isElsewhere := func(t actions.Target) bool { return t.Namespace != "" && !s.words[t.Namespace] }
	if here := slices.DeleteFunc(slices.Clone(s.subjects), isElsewhere); len(here) > 0 && len(s.placed) == 0 {
		s.subjects = here
	}
	// What the message gives as its subject was not found, so a word that matches is no more than a guess.
	return s.subjects, s.best == explicit || s.best > doubtful && (!s.named || s.best == aliased), nil
}

// index files the objects, and returns a mention for each alias of several words that the text has.
func (s *search) index(objects []Object) (aliases []mention) {
	for _, object := range objects {
		names := []string{object.Target.Name, cutName(object.Target.Name)}
		for _, alias := range object.Aliases {
			if words := wordsOf(alias); s.says(words) {
				names = append(names, strings.Join(words, " "))
				if len(words) > 1 {
					aliases = append(aliases, mention{role: asAlias, name: strings.Join(words, " ")})
				}
			}
		}
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			for _, namespace := range slices.Compact([]string{"", object.Target.Namespace}) {
				s.byName[[2]string{namespace, name}] = append(s.byName[[2]string{namespace, name}], object)
			}
		}
		if !slices.Contains(s.kinds, object.Target.Kind) {
			s.kinds = append(s.kinds, object.Target.Kind)
		}
	}
	return aliases
}

// weigh tries a mention as the name of a pod that was looked up, then as an object's own, and only then by its shape.
func (s *search) weigh(m mention, owners []actions.Target) {
	if m.kind == "" || m.kind == actions.KindPod {
		found := false
		for _, owner := range owners {
			found = s.consider(lead{mention: m, traced: true}, Object{Target: owner}) || found
		}
		if found {
			return
		}
	}
	// In a title, the kind is the alert's, and each value may be something else.
	fits := func(kind actions.Kind) bool { return m.role == inTitle || isOfKind(kind, m.kind) }
	if s.follow(lead{mention: m}, fits) && m.kind != actions.KindPod {
		return
	}
	if m.kind != "" && m.kind != actions.KindPod && m.kind != actions.KindJob && m.kind != kindReplicaSet {
		return
	}
	for _, each := range stemsOf(m.name) {
		owner := m
		owner.name = each.name
		if s.follow(lead{mention: owner, traced: true}, each.fits) {
			return
		}
	}
}

// isOfKind reports whether an object can be what a message calls by that kind. A Rollout runs the pods of its Deployment.
func isOfKind(kind, called actions.Kind) bool {
	return called == "" || kind == called || called.Can(actions.KeepsPods) && kind.Can(actions.KeepsPods|actions.CustomResource) ||
		called.Can(actions.RunsToEnd) && kind.Can(actions.Scheduled)
}

// follow considers the objects that bear a lead's name and fit it, and reports whether any could be meant. It does so once for each lead.
func (s *search) follow(l lead, fits func(actions.Kind) bool) bool {
	namesakes := s.byName[[2]string{l.namespace, l.name}]
	if len(namesakes) == 0 {
		return false
	}
	for _, kind := range s.kinds {
		if fits(kind) {
			l.fitting += string(kind) + " "
		}
	}
	found, followed := s.followed[l]
	if !followed {
		for _, object := range namesakes {
			found = fits(object.Target.Kind) && s.consider(l, object) || found
		}
		s.followed[l] = found
	}
	return found
}

// consider keeps the object if nothing is likelier, and reports whether it could be meant at all.
func (s *search) consider(l lead, object Object) bool {
	sure, subject := s.confidence(l, object.Target), object.Target
	if object.Scales != nil {
		subject = *object.Scales
	}
	subject.UID = "" // It means whatever bears the name now.
	if sure > s.best {
		s.best, s.subjects, s.taken = sure, nil, map[actions.Target]bool{}
	}
	if sure > ruledOut && sure == s.best && !s.taken[subject] {
		s.taken[subject], s.subjects = true, append(s.subjects, subject)
	}
	return sure > ruledOut
}

func (s *search) confidence(l lead, target actions.Target) confidence {
	if target.Kind.Can(actions.HostsPods) {
		switch {
		case s.named || s.standard.kind != "" && s.standard.kind != actions.KindNode:
			return ruledOut // It is only where the subject runs.
		case l.role == asSubject:
			return explicit
		}
		return placed
	}
	switch {
	case s.standard.kind == actions.KindNode || s.rulesOut(l.mention, target.Namespace):
		return ruledOut
	case l.role == inTitle:
		return s.confidenceInTitle(l, target)
	case l.role == asAlias:
		return aliased
	case l.role == asSource && len(s.namespaces) == 0 && l.namespace == "" && s.words["job"]:
		return doubtful // Prometheus' job can be named after anything.
	case l.role == asSource:
		return anyWord
	case l.role == asSubject || l.traced:
		return explicit
	case l.namespace != "" || s.words[target.Namespace]:
		return placed
	}
	return anyWord
}

// rulesOut reports whether the text puts the mention in other namespaces than this one, known or not.
func (s *search) rulesOut(m mention, namespace string) bool {
	if m.namespace != "" {
		return m.namespace != namespace
	}
	withName := s.placed[m.name]
	return (len(s.namespaces) > 0 || len(withName) > 0) && !s.namespaces[namespace] && !withName[namespace]
}

// confidenceInTitle weighs a value that has no key. Any other value may be a namespace that the reader cannot see, so the object's own has
// to be among them. In a standard alert it always is.
func (s *search) confidenceInTitle(l lead, target actions.Target) confidence {
	needed := 1
	if l.name == target.Namespace && !l.traced {
		needed = 2
	}
	isGiven := s.namespaces[target.Namespace] || s.placed[l.name][target.Namespace]
	isPlaced := s.titleValues[target.Namespace] >= needed || needed == 1 && isGiven
	isDefault := len(s.titles[0].others) > 0
	switch {
	case !isPlaced && isDefault && s.standard.kind != "":
		return ruledOut
	case !isPlaced || !l.traced && !isOfKind(target.Kind, l.kind):
		return doubtful
	case l.traced:
		return explicit
	}
	return placed
}
