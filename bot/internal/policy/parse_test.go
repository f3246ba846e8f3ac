package policy

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	utf "golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/deckhand-bot/deckhand/bot/internal/strictyaml"
)

func rights() []string {
	return strings.Fields("view logs scale restart pause rollback autoscale " +
		"evict delete delete-now delete-workload resize make-permanent freeze abort")
}

// documented returns the YAML examples of the manual.
func documented(t testing.TB) []string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/policy.md")
	if err != nil {
		t.Fatal(err)
	}
	var examples []string
	for _, fence := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
		examples = append(examples, fence[1])
	}
	if len(examples) < 2 {
		t.Fatalf("found %d examples in the manual, want the main one and the Kubernetes check", len(examples))
	}
	return examples
}

func mustParse(t testing.TB, text string) *Policy {
	t.Helper()
	p, err := Parse([]byte(text), rights())
	if err != nil {
		t.Fatalf("Parse:\n%v", err)
	}
	return p
}

func quantity(text string) *resource.Quantity { return new(resource.MustParse(text)) }

func TestDocumentedExamples(t *testing.T) {
	t.Parallel()
	examples := documented(t)
	for _, example := range examples {
		mustParse(t, example)
	}
	p := mustParse(t, examples[0])
	want := []Grant{
		{Line: 8, People: []string{Members}, Channels: []string{"C012AB3CD"}, Namespaces: []string{"shop"}, Actions: []string{"view", "logs"}},
		{
			Line: 14, People: []string{"S01SHOPDEV"}, Channels: []string{"C012AB3CD"}, Namespaces: []string{"shop", "shop-*"},
			Actions:     []string{"scale", "restart", "autoscale", "resize"},
			MinReplicas: new(int32(2)), MaxReplicas: new(int32(20)), MaxCPU: quantity("2"), MaxMemory: quantity("4Gi"),
		},
		{
			Line: 23, People: []string{"S01ONCALL", "U01ALICE"}, Channels: []string{AnyChannel}, Namespaces: []string{All}, Actions: []string{All},
			RequireReason: true, Approvers: []string{"S01LEADS"}, Emergency: []string{"U01ALICE"},
		},
	}
	if diff := cmp.Diff(want, p.grants); diff != "" {
		t.Errorf("grants (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"S01LEADS", "S01ONCALL", "S01SHOPDEV"}, p.Groups()); diff != "" {
		t.Errorf("Groups (-want +got):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"C012AB3CD"}, p.Channels()); diff != "" {
		t.Errorf("Channels (-want +got):\n%s", diff)
	}
}

func TestEditorsDoNotChangeTheMeaning(t *testing.T) {
	t.Parallel()
	plain := documented(t)[0]
	windows := strings.ReplaceAll(plain, "\n", "\r\n")
	utf16 := func(order utf.Endianness) string {
		text, err := utf.UTF16(order, utf.UseBOM).NewEncoder().String(windows)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, text := range map[string]string{
		"BOM":                     "\ufeff" + plain,
		"CRLF":                    windows,
		"CR":                      strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16LE":                utf16(utf.LittleEndian),
		"UTF-16BE":                utf16(utf.BigEndian),
		"no final newline":        strings.TrimSpace(plain),
		"trailing white space":    strings.ReplaceAll(plain, "\n", " \t\n"),
		"tabs before comments":    strings.ReplaceAll(plain, "\n  #", "\n\t#"),
		"curly quotes in comment": strings.Replace(plain, `"web"`, "“web” —", 1),
		"empty last document":     plain + "---\n",
		"quoted numbers":          strings.NewReplacer("version: 1", `version: "1"`, "min: 2", "min: '2'").Replace(plain),
		"lists without brackets":  strings.NewReplacer("[any]", "any", "[members]", "members").Replace(plain),
		"aliases":                 strings.Replace(strings.Replace(plain, "[C012AB3CD]", "&ops C012AB3CD", 1), "[C012AB3CD]", "[*ops]", 1),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if diff := cmp.Diff(mustParse(t, plain), mustParse(t, text), cmp.AllowUnexported(Policy{})); diff != "" {
				t.Errorf("(-plain +variant):\n%s", diff)
			}
		})
	}
}

const smallest = `version: 1
grants:
  - people: [U01ALICE]
    channels: [C01OPS]
    namespaces: [shop]
    actions: [scale]
`

func TestFaultsNameTheLineAndTheFix(t *testing.T) {
	t.Parallel()
	with := func(old, replacement string) string { return strings.Replace(smallest, old, replacement, 1) }
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 9; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	for _, tc := range []struct {
		name, text string
		line       int
		says       string
	}{
		{"empty", "", 0, "the file is empty"},
		{"only comments", "# soon\n---\n", 0, "the file is empty"},
		{"too large", smallest + strings.Repeat("#", strictyaml.MaxFileBytes), 0, "larger than 256 KiB"},
		{"UTF-16 with no mark", "v\x00e\x00", 0, "save it as UTF-8"},
		{"Latin-1", smallest + "# caf\xe9\n", 7, "save the file as UTF-8"},
		{"not a mapping", "xoxb-1-2", 1, "must hold keys and values"},
		{"no version", with("version: 1\n", ""), 1, `has no "version"`},
		{"later version", with("1", "2"), 1, "upgrade Deckhand"},
		{"empty grants", "version: 1\ngrants:\n", 2, `"grants: []"`},
		{"second document", smallest + "---\n" + smallest, 7, "second YAML document"},
		{"pasted fence", "```yaml\n" + smallest, 1, "Markdown code fence"},
		{"tab", with("    channels", "\tchannels"), 4, "indent with spaces"},
		{"curly quotes", with("shop", "“shop”"), 5, "curly quote"},
		{"no-break space", with(": [shop", ":\u00a0[shop"), 5, "U+00A0"},
		{"zero-width space", with("shop", "sh\u200bop"), 5, "U+200B"},
		{"long dash", with("  - ", "  – "), 3, "hyphen"},
		{"rule hidden in a comment", smallest + "# note\u2028    maxCPU: 9\n", 7, "U+2028"},
		{"bad indentation", with("    actions", "   actions"), 2, "check the indentation"},
		{"bare star", with("[scale]", "*"), 6, "put it in quotes"},
		{"bare glob", with("shop", "*-dev"), 5, "put it in quotes"},
		{"handle", with("U01ALICE", "@alice"), 3, "use the ID"},
		{"channel name in brackets", with("C01OPS", "#ops"), 4, "use the ID"},
		{"channel name as a comment", with("[C01OPS]", "#ops"), 4, "# starts a comment"},
		{"channel name", with("C01OPS", "ops"), 4, "or the word any"},
		{"email", with("U01ALICE", "alice@example.com"), 3, "Copy member ID"},
		{"commas without brackets", with("[scale]", "scale, restart"), 6, "[first, second]"},
		{"nested list", with("[scale]", "[[scale]]"), 6, "plain value"},
		{"empty list", with("[shop]", "[]"), 5, "at least one"},
		{"negation", with("[shop]", "\n      - !kube-system shop"), 6, "exceptNamespaces"},
		{"regular expression", with("shop", "shop.*"), 5, "not a namespace or a glob"},
		{"misspelt action", with("scale", "scael"), 6, `did you mean "scale"?`},
		{"misspelt key", with("namespaces", "namespace"), 5, `did you mean "namespaces"?`},
		{"unknown key", smallest + "    deny: [evict]\n", 7, "use one of: people"},
		{"merge key", smallest + "    <<: {maxCPU: 1}\n", 7, "not a key of a grant"},
		{"repeated key", smallest + "    actions: [evict]\n", 7, "already set on line 6"},
		{"members anywhere", strings.NewReplacer("U01ALICE", "members", "C01OPS", "any").Replace(smallest), 4, "named people only"},
		{"empty approval", smallest + "    approval:\n", 7, "approvers"},
		{"emergency alone", smallest + "    approval: {emergency: U01BOB}\n", 7, `has no "approvers"`},
		{"members approve", smallest + "    approval: {approvers: members}\n", 7, "not a user ID"},
		{"approval of logs", with("scale", "logs") + "    approval: {approvers: U01BOB}\n", 3, "never need"},
		{"yes", smallest + "    requireReason: yes\n", 7, "neither true nor false"},
		{"one number for replicas", smallest + "    replicas: 5\n", 7, "{min: 2, max: 20}"},
		{"no limit", smallest + "    replicas: {}\n", 7, "sets no limit"},
		{"empty limit", smallest + "    replicas: {max: }\n", 7, "empty value"},
		{"octal", smallest + "    replicas: {max: 010}\n", 7, "leading zero"},
		{"negative", smallest + "    replicas: {min: -1}\n", 7, "whole number"},
		{"crossed limits", smallest + "    replicas: {min: 5, max: 2}\n", 7, "min 5 is above max 2"},
		{"exponent", smallest + "    maxCPU: 1e999999999\n", 7, "millicores"},
		{"zero CPU", smallest + "    maxCPU: 0\n", 7, "allows nothing"},
		{"millibytes", smallest + "    maxMemory: 512m\n", 7, "512Mi"},
		{"no unit", smallest + "    maxMemory: 512\n", 7, "a unit"},
		{"glob as default", smallest + "defaultNamespaces: {C01OPS: shop-*}\n", 7, "not a namespace's name"},
		{"check neither on nor off", smallest + "kubernetesCheck: {users: {}}\n", 7, `has no "enabled"`},
		{"system user", smallest + "kubernetesCheck: {enabled: true, users: {U01BOB: {username: 'system:admin'}}}\n", 7, "Kubernetes itself"},
		{"system group", smallest + "kubernetesCheck: {enabled: true, users: {U01BOB: {groups: ['system:masters']}}}\n", 7, "Kubernetes itself"},
		{"deep", "a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), 1, "nested more than"},
		{"alias cycle", "a: &a [*a]\n", 1, "refers to itself"},
		{"alias bomb", bomb, 1, "fewer aliases"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			p, err := Parse([]byte(tc.text), rights())
			parsed, ok := errors.AsType[*strictyaml.ParseError](err)
			if !ok || p != nil {
				t.Fatalf("Parse = %v, %v; want a ParseError alone", p, err)
			}
			if len(parsed.Faults) != 1 || parsed.Faults[0].Line != tc.line || !strings.Contains(err.Error(), tc.says) {
				t.Errorf("got:\n%v\nwant one fault, on line %d, that says %q", err, tc.line, tc.says)
			}
		})
	}
}

func TestAllFaultsComeAtOnce(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("scale", "Scale", "shop", "Shop").Replace(smallest) + "    maxCpu: 2\n"
	want := `line 5: namespaces: "Shop" is not a namespace or a glob; use lower-case letters, digits, hyphens, * and ?, as in "team-*"
line 6: actions: "Scale" is not an action; did you mean "scale"?
line 7: "maxCpu" is not a key of a grant; did you mean "maxCPU"?`
	if _, err := Parse([]byte(text), rights()); err == nil || err.Error() != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range append(documented(f), smallest, "a: &a [*a]", "\xff\xfev\x00", "? [a]\n: !!binary x\n---\n%") {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := Parse(data, rights())
		if err != nil {
			parsed, ok := errors.AsType[*strictyaml.ParseError](err)
			if !ok || p != nil || len(parsed.Faults) == 0 || strings.Count(err.Error(), "\n") >= len(parsed.Faults) {
				t.Fatalf("want no policy and one line for each fault, got %v and %q", p, err)
			}
			return
		}
		for _, g := range p.grants {
			if len(g.People) == 0 || len(g.Channels) == 0 || len(g.Namespaces) == 0 || len(g.Actions) == 0 {
				t.Fatalf("accepted an incomplete grant: %+v", g)
			}
			asker := Asker{User: g.People[0], Channel: g.Channels[0]}
			if _, err := p.Admit(asker); err == nil {
				t.Fatal("admitted a guest")
			}
			asker.Member = true
			if _, err := p.Admit(asker); err != nil {
				t.Fatalf("refused a member whom a grant names: %v", err)
			}
		}
	})
}
