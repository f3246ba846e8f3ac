package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxFileBytes is the largest file that is read.
	MaxFileBytes = 256 << 10
	// maxDepth and maxValues count with aliases expanded. A policy nests 5 deep.
	maxDepth  = 16
	maxValues = 100_000
)

// Document reads the file's one YAML document, or returns nil if it cannot.
func (f *Reader) Document(data []byte) *yaml.Node {
	if len(data) > MaxFileBytes {
		f.Add(0, fmt.Sprintf("the file is larger than %d KiB", MaxFileBytes>>10), "shorten it, as by naming user groups in place of people")
		return nil
	}
	text := f.decodeText(data)
	if len(f.faults) > 0 {
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			f.syntaxError(err, text)
			return nil
		}
		if len(doc.Content) == 0 || isEmpty(doc.Content[0]) {
			continue
		}
		if root != nil {
			f.Add(doc.Line, "a second YAML document starts here", "remove the --- line and keep all "+f.Item+"s in one list")
			break
		}
		root = doc.Content[0]
	}
	if root == nil {
		f.Add(0, "the file is empty", `start it with "version: 1" and a list of `+f.Item+"s")
		return nil
	}
	if budget := maxValues; !f.checkSize(root, 1, &budget) {
		return nil
	}
	return root
}

// decodeText undoes what editors do to a file, and reports what it cannot undo
// without guessing.
func (f *Reader) decodeText(data []byte) string {
	data, _, err := transform.Bytes(utf.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		f.Add(0, "the file is not UTF-8 text, nor UTF-16 with a byte order mark", "save it as UTF-8")
		return ""
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	for i, line := range lines {
		code := withoutComment(line)
		if problem, fix := lineFault(line, code); problem != "" {
			f.Add(i+1, problem, fix)
		}
		if strings.TrimSpace(code) == "" {
			lines[i] = "" // YAML refuses a tab even where nothing follows it
		}
	}
	return strings.Join(lines, "\n")
}

var commentStart = regexp.MustCompile(`(^|[ \t])#`)

// withoutComment need not know about quotes, as no value may hold a " #".
func withoutComment(line string) string {
	if at := commentStart.FindStringIndex(line); at != nil {
		return line[:at[0]]
	}
	return line
}

func lineFault(line, code string) (problem, fix string) {
	if !utf8.ValidString(line) {
		return "this line is not valid UTF-8", "save the file as UTF-8"
	}
	if strings.HasPrefix(line, "```") {
		return "this line is a Markdown code fence", "remove it"
	}
	for at, r := range line {
		// Some of these end a line for YAML and not for editors, so a comment could hide a rule.
		control := (unicode.IsControl(r) && r != '\t') || unicode.In(r, unicode.Zl, unicode.Zp)
		inCode := at < len(code)
		switch {
		case control || (inCode && unicode.Is(unicode.Cf, r)):
			return fmt.Sprintf("this line holds the invisible character %U", r), "remove it, or type the line again"
		case inCode && r != ' ' && unicode.Is(unicode.Zs, r):
			return fmt.Sprintf("this line holds the special space %U", r), "replace it with a plain space"
		case inCode && strings.ContainsRune("“”„‘’‚«»", r):
			return fmt.Sprintf("this line holds the curly quote %c", r), `replace it with a straight one (")`
		case inCode && r != '-' && unicode.Is(unicode.Pd, r):
			return fmt.Sprintf("this line holds the long dash %c", r), "replace it with a hyphen (-)"
		}
	}
	if content := strings.TrimLeft(code, " \t"); content != "" && strings.Contains(code[:len(code)-len(content)], "\t") {
		return "this line is indented with a tab", "indent with spaces"
	}
	return "", ""
}

var (
	yamlError  = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	bareStar   = regexp.MustCompile(`(?:[\[,]|[:-]\s)\s*\*(?:[^\w]|$)`)
	bareHandle = regexp.MustCompile(`(?:[\[,]|[:-]\s)\s*@|[\[,]\s*#\w`)
	lostAnchor = regexp.MustCompile(`unknown anchor '(.*)' referenced`)
)

// syntaxError reports the usual causes by name, since YAML's own messages
// mislead about them and can point at another line.
func (f *Reader) syntaxError(err error, text string) {
	before := len(f.faults)
	anchor := lostAnchor.FindStringSubmatch(err.Error())
	for i, line := range strings.Split(text, "\n") {
		code := withoutComment(line)
		switch {
		case bareStar.MatchString(code), anchor != nil && strings.Contains(code, "*"+anchor[1]):
			f.Add(i+1, "YAML reads a value that starts with * as an alias", `put it in quotes, as in "*"`)
		case strings.TrimSpace(code) != "" && bareHandle.MatchString(line):
			f.Add(i+1, "a name with @ or # stands where an ID belongs",
				`use the ID from the profile or the channel's details in Slack, or put a pattern of channels in quotes, as in "#inc-*"`)
		}
	}
	if len(f.faults) > before {
		return
	}
	line, problem := 0, err.Error()
	if parts := yamlError.FindStringSubmatch(problem); parts != nil {
		line, _ = strconv.Atoi(parts[1]) // stays 0 if YAML names no line
		problem = parts[2]
	}
	f.Add(line, "this is not valid YAML: "+problem, "check the indentation, brackets and quotes here and on the next lines")
}

// checkSize bounds the work that aliases can cause, cycles included.
func (f *Reader) checkSize(n *yaml.Node, depth int, budget *int) bool {
	if *budget--; *budget < 0 {
		f.Add(n.Line, fmt.Sprintf("the file holds more than %d values once its aliases are expanded", maxValues), "use fewer aliases")
		return false
	}
	if depth > maxDepth {
		f.Add(n.Line, fmt.Sprintf("values are nested more than %d deep", maxDepth),
			"remove the extra brackets, or the alias that refers to itself")
		return false
	}
	if n.Style&yaml.TaggedStyle != 0 {
		f.Add(n.Line, "YAML tags such as "+Quote(n.Tag)+" are not supported",
			"no list of a "+f.Item+` takes a !. In a policy, use exceptNamespaces, or put a selector in quotes, as in "!canary"`)
	}
	for _, child := range Resolve(n).Content {
		if !f.checkSize(child, depth+1, budget) {
			return false
		}
	}
	return true
}
