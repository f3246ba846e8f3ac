package main

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// tokenKind is the start of one of Slack's two tokens.
type tokenKind string

const (
	appToken tokenKind = "xapp-"
	botToken tokenKind = "xoxb-"

	maxTokenBytes = 4096
)

var tokenShape = regexp.MustCompile(`^[a-z]{4}-[\w.-]+$`)

func (k tokenKind) fix() string {
	if k == appToken {
		return "Use the app-level token (xapp-…) from the Slack app's Basic Information page."
	}
	return "Use the bot token (xoxb-…) from the Slack app's OAuth & Permissions page."
}

// token returns the token given in the variable or in its file. Faults never quote it.
func (f *faults) token(name, token, file string, want tokenKind) string {
	switch {
	case token != "" && file != "":
		f.add(name, "it is set together with "+name+"_FILE", "Unset one of them.")
		return ""
	case slackToken.MatchString(file) && !strings.ContainsRune(file, os.PathSeparator):
		f.add(name+"_FILE", "it holds a token, not a path", "Move the token to "+name+".")
		return ""
	case file != "":
		name += "_FILE"
		var err error
		if token, err = readToken(file); err != nil {
			f.add(name, err.Error(), "Give the path of a readable file that holds the token.")
			return ""
		}
	}
	switch {
	case token == "" && file != "":
		f.add(name, "the file is empty", want.fix())
	case token == "":
		f.add(name, "it is not set", want.fix())
	case want == appToken && strings.HasPrefix(token, string(botToken)):
		f.add(name, "it holds the bot token, so the two may be swapped", want.fix())
	case want == botToken && strings.HasPrefix(token, string(appToken)):
		f.add(name, "it holds the app-level token, so the two may be swapped", want.fix())
	case !strings.HasPrefix(token, string(want)):
		f.add(name, fmt.Sprintf("the token does not start with %q", want), want.fix())
	case !tokenShape.MatchString(token):
		f.add(name, "the token is cut short, or holds a space or another stray character", want.fix())
	}
	return token
}

// tokenSource returns what reads a token's file again, so that the bot follows a rotation. Without a file it is nil.
func tokenSource(name, file string, want tokenKind) func() (string, error) {
	if file == "" {
		return nil
	}
	return func() (string, error) {
		var f faults
		token := f.token(name, "", file, want)
		return token, f.err()
	}
}

// readToken reads a file however an editor or a shell saved it: with a final newline, a byte
// order mark, or as UTF-16.
func readToken(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(file, maxTokenBytes), unicode.BOMOverride(transform.Nop)))
	return strings.TrimSpace(string(text)), err
}
