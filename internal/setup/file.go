package setup

import (
	"errors"
	"io"
	"strings"

	"sigs.k8s.io/yaml"
)

// valuesFile is YAML with comments, built line by line. It is no text/template, which would make the linker keep every exported method
// in the program: that costs the bot 20 MiB of binary, and as much memory.
type valuesFile struct {
	lines []string
	err   error
}

func (f *valuesFile) add(lines ...string) { f.lines = append(f.lines, lines...) }

// section adds lines after an empty one.
func (f *valuesFile) section(lines ...string) {
	f.add("")
	f.add(lines...)
}

// list adds a list's items, each behind the prefix.
func (f *valuesFile) list(prefix string, items []string) {
	for _, item := range items {
		f.add(prefix + "  - " + f.scalar(item))
	}
}

func (f *valuesFile) ids(ids []SlackID) {
	for _, id := range ids {
		line := "  - " + id.ID
		if id.Name != "" {
			line += " # " + id.Name
		}
		f.add(line)
	}
}

// scalar quotes a name, such as 007 or no, that YAML would not read as text.
func (f *valuesFile) scalar(text string) string {
	encoded, err := yaml.Marshal(text)
	f.err = errors.Join(f.err, err)
	return strings.TrimSpace(string(encoded))
}

func (f *valuesFile) writeTo(out io.Writer) error {
	if f.err != nil {
		return f.err
	}
	_, err := io.WriteString(out, strings.Join(f.lines, "\n")+"\n")
	return err
}
