package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// otherResources are the names by which kubectl knows the commonest built-in resources, but for their
// plurals. They serve only to word a refusal: a kind that the bot handles is recognised first.
var otherResources = strings.Fields(`
	service svc ingress ing endpoints ep endpointslice networkpolicy netpol replicaset rs replicationcontroller rc
	configmap cm secret persistentvolumeclaim pvc persistentvolume pv storageclass sc namespace ns resourcequota quota
	poddisruptionbudget pdb serviceaccount sa role rolebinding clusterrole clusterrolebinding customresourcedefinition crd`)

// PodList lists the pods of whole namespaces, as "get pods" does. It has no command of its own.
const PodList Verb = "pod-list"

// OtherKind returns the refusal for a word that kubectl takes for a kind which the bot does not handle.
// For any other word it returns nil.
func OtherKind(word string) error {
	name, _, _ := strings.Cut(word, ".")
	spelt := func(resource string) bool {
		return slices.Contains([]string{resource, resource + "s", resource + "es", strings.TrimSuffix(resource, "y") + "ies"}, name)
	}
	if _, ours := actions.ParseKind(word); ours || !slices.ContainsFunc(otherResources, spelt) {
		return nil
	}
	return unknownKind(word)
}

func unknownKind(word string) error {
	var known []string
	for _, kind := range actions.Kinds(0) {
		known = append(known, string(kind))
	}
	return &Error{fmt.Sprintf("“%s” is not a kind that I work on.", word), "I know these: " + strings.Join(known, ", ") + "."}
}

// acceptKubectl takes the prompt and the program's name from a pasted line, and notes whether it is
// kubectl's. After the umbrella command, kubectl's usual alias and its own verbs tell as much.
func (w *words) acceptKubectl(slash string) {
	w.accept("$")
	more := len(w.plain) > 1 && slash == Umbrella
	w.kubectl = w.accept("kubectl") || more && (w.accept("k") || isGet(w.peek(0)))
}

func isGet(verb string) bool { return verb == "get" || verb == "describe" }

// readGet reads what follows get or describe, and returns the request for the matching list or card.
func readGet(w *words) (Request, error) {
	const usage = "Usage: get KIND [NAME]"
	resources, name, slashed := strings.Cut(w.next(), "/")
	if !slashed {
		name = w.next()
	}
	if resources == "" {
		return nil, cmp.Or[error](w.checkFlags(List, usage), &Error{"The kind is missing.", usage})
	}
	request, err := listingOf(resources)
	switch kind, _ := actions.ParseKind(resources); {
	case name != "" && (kind.Can(actions.RoutesTraffic) || kind.Can(actions.HoldsData)):
		request, err = About(Why, actions.Target{Kind: kind}), nil // Its diagnosis is its only card.
	case slices.Contains([]string{"quota", "resourcequota", "resourcequotas"}, resources):
		request, err, name, slashed = Read{Verb: Quota}, nil, "", false
	}
	if err != nil {
		return nil, err
	}
	if name != "" || slashed {
		if err := checkName(name); err != nil {
			return nil, err
		}
		request = cardOf(request, name)
	}
	if err := w.checkFlags(request.Verb, usage); err != nil {
		return nil, err
	}
	if err := takeNamespace(w, &request.Target); err != nil {
		return nil, err
	}
	if err := cmp.Or(parseSelector(w, &request), takeGrep(w, &request)); err != nil {
		return nil, err
	}
	if extra, ok := w.leftover(); ok {
		return nil, notUnderstood(extra, usage)
	}
	return suitToKind(request), nil
}

// listingOf returns the listing of one kind, or of several with commas between them.
func listingOf(resources string) (Read, error) {
	switch resources {
	case "all":
		return Read{Verb: List}, nil
	case "events", "event", "ev":
		return Read{Verb: Events}, nil
	}
	show, _ := Lookup(Show)
	listing, several := Read{Verb: List}, strings.Contains(resources, ",")
	for resource := range strings.SplitSeq(resources, ",") {
		kind, ok := actions.ParseKind(resource)
		switch {
		case !ok:
			return Read{}, unknownKind(resource)
		case kind == actions.KindPod && !several:
			listing.Verb = PodList
		case kind.Can(actions.HasBounds) && !several:
			listing.Verb = Autoscalers
		case kind.Can(actions.HostsPods) && !several:
			listing = Read{Verb: Nodes, Target: actions.Target{Kind: kind}}
		case !slices.Contains(show.Kinds, kind):
			return Read{}, &Error{fmt.Sprintf("I cannot list “%s” here.", resource), "Ask me for “help” to see the commands."}
		case !several:
			listing.Target.Kind = kind
		}
	}
	return listing, nil
}

// cardOf narrows a listing to one name. An autoscaler has no card but its row.
func cardOf(listing Read, name string) Read {
	switch listing.Verb {
	case Autoscalers:
		listing.Filter = name
	case PodList:
		listing = About(Pod, actions.Target{Kind: actions.KindPod, Name: name})
	case List, Nodes:
		listing.Verb, listing.Target.Name = Show, name
	default:
		listing.Target.Name = name
	}
	return listing
}

// unknownVerb refuses the command of kubectl's that starts the line.
func unknownVerb(w *words) error {
	typed := w.peek(0)
	if meant, ok := nearestSpec(typed, ""); ok && !slices.Contains([]string{"set", "edit", "patch", "autoscale", "taint"}, typed) {
		return misspelt(typed, "", meant)
	}
	kind, _ := actions.ParseKind(strings.Split(w.peek(1), "/")[0])
	return &Error{fmt.Sprintf("“%s” is not a command that I have.", typed), ownWords(typed, kind)}
}
