package alert

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deckhand-bot/deckhand/actions"
)

var (
	// link matches Slack's markup for one. Its address names the monitoring system, and its label is what people read.
	link = regexp.MustCompile(`<[a-z]+://[^<>|]*\|?([^<>]*)>|[a-z]+://\S+`)
	// silenceMatcher matches a label in the address of a link that makes a silence.
	silenceMatcher = regexp.MustCompile(`[?&;](?:matcher|filter)=([^&|>\s]+)`)
	// grafanaFooter names the sender, which is often a workload too.
	grafanaFooter = regexp.MustCompile(`(?m)^grafana v\d.*$`)

	// vagueWords stand where a place's name could: "in the same namespace".
	vagueWords = strings.Fields(`a an the this that same other another any each every one my our your its their whole entire wrong
		kubernetes k8s`)
	// frontKinds are often named after their workload. Flux writes them as KIND/NAME.NAMESPACE.
	frontKinds = strings.Fields(`helmrelease kustomization service svc`)
)

// mostClaims bounds [Message.claims]. Each value of a volume alert's title is one.
const mostClaims = 32

// token is a word, a name or a path, and the text between it and the one before.
type token struct{ gap, text string }

func tokenize(text string) (tokens []token) {
	starts := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	ends := func(r rune) bool { return !starts(r) && !strings.ContainsRune("._/-", r) }
	for {
		start := strings.IndexFunc(text, starts)
		if start < 0 {
			return tokens
		}
		word := text[start:]
		if end := strings.IndexFunc(word, ends); end >= 0 {
			word = word[:end]
		}
		word = strings.TrimRight(word, "._/-")
		tokens, text = append(tokens, token{text[:start], word}), text[start+len(word):]
	}
}

func wordsOf(text string) (words []string) {
	for _, each := range tokenize(strings.ToLower(text)) {
		words = append(words, each.text)
	}
	return words
}

// bareGap returns what stands before the token, without quotes, spaces and Slack's marks for bold, italics and code.
func (t token) bareGap() string { return strings.Trim(t.gap, "*_`\"'“” \t") }

// reader gathers a [Message].
type reader struct {
	Message
	seen map[mention]bool
	// exported has the labels that also come with the prefix "exported".
	exported map[label]bool
}

// Read picks out of a text what could be names and places.
func Read(text string) Message {
	lines := []string{text}
	for _, match := range silenceMatcher.FindAllStringSubmatch(text, -1) {
		if matcher, err := url.QueryUnescape(match[1]); err == nil {
			lines = append(lines, matcher)
		}
	}
	text = link.ReplaceAllString(strings.ToLower(strings.Join(lines, "\n")), " $1 ")
	text = grafanaFooter.ReplaceAllString(html.UnescapeString(text), "")

	r := newReader(wordsOf(text))
	prose := titleLine.ReplaceAllStringFunc(text, r.readTitle)
	r.readProse(tokenize(prose))
	return r.finish()
}

func newReader(words []string) *reader {
	r := &reader{seen: map[mention]bool{}, exported: map[label]bool{}, Message: Message{
		namespaces: set{}, clusters: set{}, words: set{}, names: set{}, placed: map[string]set{}, titleValues: map[string]int{},
		phrase: " " + strings.Join(words, " ") + " ",
	}}
	for _, word := range words {
		r.words[word] = true
		if r.standard.prefix == "" {
			r.standard, _ = ruleOf(word)
		}
		if strings.HasPrefix(word, "exported") {
			r.exported[labelOf(word)] = true
		}
	}
	return r
}

func (r *reader) finish() Message {
	for _, m := range r.mentions {
		r.names[m.name] = true
		for _, each := range stemsOf(m.name) {
			r.names[each.name] = true
		}
	}
	return r.Message
}

func (r *reader) add(m mention) {
	if m.name != "" && !r.seen[m] {
		r.seen[m], r.mentions = true, append(r.mentions, m)
		if m.kind == actions.KindClaim && len(r.claims) < mostClaims {
			r.claims = append(r.claims, m)
		}
	}
}

// readTitle takes the values of a default title, and returns what is left to be read as prose. A title that has keys is somebody's own.
func (r *reader) readTitle(line string) (prose string) {
	parts := titleLine.FindStringSubmatch(line)
	if strings.Contains(parts[1]+parts[2], "=") || strings.Contains(parts[1], "/") {
		return line
	}
	t := title{group: strings.Fields(parts[1]), others: strings.Fields(parts[2])}
	r.titles = append(r.titles, t)
	counts := map[string]int{}
	for _, value := range wordsOf(parts[1] + " " + parts[2]) {
		// The one path among the standard labels names Prometheus itself.
		if !strings.Contains(value, "/") {
			counts[value]++
			r.titleValues[value] = max(r.titleValues[value], counts[value])
			r.add(mention{role: inTitle, kind: r.standard.kind, name: value})
		}
	}
	return parts[3]
}

func (r *reader) readProse(tokens []token) {
	for len(tokens) > 0 {
		taken := r.readLabel(tokens)
		if taken == 0 {
			taken = r.readPhrase(tokens)
		}
		if taken == 0 {
			taken = 1
			r.readName(mention{role: inProse, name: tokens[0].text})
		}
		tokens = tokens[taken:]
	}
}

// readLabel takes key=value, key = value, *key:* `value`, or a field that has its value under its key. It returns the number of tokens.
func (r *reader) readLabel(tokens []token) int {
	key, at := tokens[0].text, 1
	if len(tokens) > 2 && tokens[1].text == "name" && tokens[1].gap == " " {
		key, at = key+"name", 2
	}
	if at >= len(tokens) {
		return 0
	}
	assigns := func(t token) bool { return slices.Contains([]string{"=", ":", "=~"}, t.bareGap()) }
	value := tokens[at]
	end, _, twoLines := strings.Cut(value.gap, "\n")
	isField := twoLines && strings.Trim(value.gap, "*_`: \n") == "" && strings.ContainsAny(end, ":*") &&
		(at+1 == len(tokens) || !assigns(tokens[at+1]))
	if !assigns(value) && !isField {
		return 0
	}
	if l := labelOf(key); l.meaning != unknown {
		r.take(l, value.text)
		return at + 1
	}
	if value.bareGap() == "=" {
		return at // Its value is read as prose.
	}
	return 0
}

// take notes the value of a label.
func (r *reader) take(l label, value string) {
	if !l.exported && r.exported[label{l.meaning, l.kind, true}] {
		return
	}
	switch l.meaning {
	case namesNamespace:
		r.namespaces[value] = true
	case namesCluster:
		r.clusters[value] = true
	case namesSubject:
		r.readName(mention{role: asSubject, kind: l.kind, name: value})
	case namesSource:
		r.readName(mention{role: asSource, name: value})
	case namesHost:
		r.add(mention{role: inProse, kind: actions.KindNode, name: value})
	case namesNothing, unknown:
	}
}

// readPhrase takes "in namespace shop", "in the shop namespace", the same of a cluster, "Pod shop/web-0" and "claimed by data-0". It
// returns the number of tokens.
func (r *reader) readPhrase(tokens []token) int {
	var words [4]string
	for i, each := range tokens[:min(len(tokens), len(words))] {
		if i > 0 && each.bareGap() != "" {
			break
		}
		words[i] = each.text
	}
	place := func(noun, name string) bool {
		places := map[string]set{"namespace": r.namespaces, "cluster": r.clusters}[noun]
		if places == nil || name == "" || slices.Contains(vagueWords, name) {
			return false
		}
		places[name] = true
		return true
	}
	switch words[0] {
	case "in", "on", "of", "from":
		switch {
		case place(words[1], words[2]):
			return 3
		case words[1] == "the" && place(words[3], words[2]):
			return 4
		case words[3] == "" && place(words[2], words[1]):
			return 3
		}
	case "namespace", "cluster":
		if words[1] != "" && strings.ContainsAny(tokens[1].gap, "`\"'“") && place(words[0], words[1]) {
			return 2
		}
	case "claimed":
		if words[1] == "by" && words[2] != "" {
			r.add(mention{role: asSubject, kind: actions.KindClaim, name: words[2]})
			return 3
		}
	}
	if namespace, name, isPath := strings.Cut(words[1], "/"); isPath && !strings.Contains(name, "/") {
		if kind := kindOf(words[0]); kind != "" && !isMadeOf(namespace+name, digits) && (words[0] != "deploy" || kindOf(namespace) == "") {
			r.addPlaced(mention{role: asSubject, kind: kind, namespace: namespace, name: name})
			return 2
		}
	}
	return 0
}

// readName takes a name, or a path that ends in one: NAMESPACE/NAME, KIND/NAME, KIND/NAMESPACE/NAME or Flux's KIND/NAME.NAMESPACE.
func (r *reader) readName(m mention) {
	path := strings.Split(m.name, "/")
	m.name = path[len(path)-1]
	if len(path) == 1 {
		if parts := strings.Split(m.name, "."); len(parts) > 2 && parts[2] == "svc" { // a Service's name in the cluster's DNS
			m.namespace, m.name = parts[1], parts[0]
		}
		r.addPlaced(m)
		return
	}
	kind, isFront := kindOf(path[0]), slices.Contains(frontKinds, path[0])
	switch {
	case len(path) == 3 && (kind != "" || isFront):
		m.namespace = path[1]
	case len(path) > 2:
		return // an image, or a file
	case isFront:
		name, namespace := m.name, ""
		if dot := strings.LastIndexByte(name, '.'); dot >= 0 {
			name, namespace = name[:dot], name[dot+1:]
		}
		m.namespace, m.name = namespace, name
	case kind == "":
		m.namespace = path[0]
	}
	if kind != "" {
		m.kind = kind
	}
	if !isFront && m.role != asSource {
		m.role = asSubject
	}
	r.addPlaced(m)
}

// addPlaced adds a mention, and notes its namespace for the mentions of the same name that have none.
func (r *reader) addPlaced(m mention) {
	r.add(m)
	if m.namespace == "" {
		return
	}
	for _, each := range append(stemsOf(m.name), stem{name: m.name}) {
		if r.placed[each.name] == nil {
			r.placed[each.name] = set{}
		}
		r.placed[each.name][m.namespace] = true
	}
}
