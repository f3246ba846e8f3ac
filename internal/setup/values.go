package setup

import (
	_ "embed" // for the template
	"io"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

//go:embed values.yaml.tmpl
var valuesTemplate string

// Values are what the file is made of. Whatever would reach beyond the chosen namespaces, or start a Job, is written commented out.
type Values struct {
	Survey
	ClusterName         string
	Channels, Operators []SlackID
}

// SlackID is a channel, a user or a user group.
type SlackID struct {
	ID string
	// Name, such as #ops, is empty if the person gave the ID itself.
	Name string
}

// Write writes the values file.
func (v Values) Write(out io.Writer) error {
	file, err := template.New("values").Funcs(template.FuncMap{"scalar": scalar, "join": strings.Join}).Parse(valuesTemplate)
	if err != nil {
		return err
	}
	return file.Execute(out, v)
}

// Notes say what the person must know before they install with the file.
func (v Values) Notes() (notes []string) {
	for _, unseen := range v.Unseen {
		notes = append(notes, unseen.String())
	}
	if len(v.Namespaces) == 0 {
		notes = append(notes, "No namespace is chosen yet. Choose in the file, or give --namespaces.")
	}
	if len(v.Channels)+len(v.Operators) == 0 {
		notes = append(notes, "Nobody may use the bot yet. Give --channels or --operators, or give the chart a policy.")
	}
	return notes
}

// scalar quotes a name, such as 007 or no, that YAML would not read as text.
func scalar(text string) (string, error) {
	encoded, err := yaml.Marshal(text)
	return strings.TrimSpace(string(encoded)), err
}
