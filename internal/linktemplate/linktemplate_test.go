package linktemplate

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
)

func TestNamesAreEscaped(t *testing.T) {
	t.Parallel()
	web := actions.Target{Cluster: "eu west|1&x=/#", Namespace: "shop", Kind: actions.KindDeployment, Name: "web"}
	for template, want := range map[Template]string{
		"": "",
		"https://example.com/{cluster}?{namespace}&{kind}": "https://example.com/eu%20west%7C1%26x%3D%2F%23?shop&deployment",
		`https://example.com/?q={app="{name}"} |= "error"`: "https://example.com/?q=%7Bapp=%22web%22%7D%20%7C=%20%22error%22",
	} {
		if got := template.For(web); got != want || template.Check() != nil {
			t.Errorf("%q gives %q, %v; want %q", template, got, template.Check(), want)
		}
	}
	if got := Template("https://example.com/{namespace}/{name}").For(actions.Target{Name: "node-2"}); got != "" {
		t.Errorf("a node has the address %q", got)
	}
}

func TestBadTemplatesAreExplained(t *testing.T) {
	t.Parallel()
	for template, want := range map[Template]string{
		"https://example.com/{pod}":                                       "{pod} is not one of",
		"example.com/{name}":                                              "not an http or https address",
		"javascript://example.com/%0a":                                    "not an http or https address",
		"https://example.com/\n":                                          "not an http or https address",
		"https://admin:hunter2@example.com":                               "a password",
		Template("https://example.com/" + strings.Repeat("a", maxLength)): "longer than",
	} {
		if got := fmt.Sprint(template.Check()); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %q", template, got, want)
		}
	}
}
