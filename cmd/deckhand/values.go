package main

import (
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/bot"
)

// notOurs matches the sandbox's variables, and those that Kubernetes sets for a Service whose name
// starts with "deckhand".
var notOurs = regexp.MustCompile(`^DECKHAND_(KUBE_|TEST_|(\w+_)?(SERVICE_(HOST|PORT)|PORT$|PORT_\d))`)

// idKind is one kind of Slack ID.
type idKind struct {
	pattern   *regexp.Regexp
	noun, fix string
}

var (
	channelID = idKind{
		regexp.MustCompile(`^[CG][A-Z0-9]{2,}$`), "a channel ID",
		"Open the channel's details in Slack and copy the ID at the bottom, such as C012AB3CD.",
	}
	personID = idKind{
		regexp.MustCompile(`^[UWS][A-Z0-9]{2,}$`), "a user or user group ID",
		"Choose Copy member ID in the person's profile (U…), or Copy group ID in the group's (S…).",
	}
)

// list splits at commas and spaces, which no item can hold, and drops repeats.
func list(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func (f *faults) id(name, id string, kind idKind) string {
	if id != "" && !kind.pattern.MatchString(id) {
		f.add(name, quote(id)+" is not "+kind.noun, kind.fix)
	}
	return id
}

func (f *faults) ids(name string, ids []string, kind idKind) []string {
	for _, id := range ids {
		f.id(name, id, kind)
	}
	return ids
}

func (f *faults) namespaces(text string) []string {
	const name = "DECKHAND_NAMESPACES"
	namespaces := list(text)
	switch {
	case len(namespaces) == 0:
		f.add(name, "it is not set", "List the namespaces that the bot may see and touch, as in shop,blog, or use * for all.")
	case slices.Equal(namespaces, []string{"*"}):
		return nil
	case slices.Contains(namespaces, "*"):
		f.add(name, "* stands beside names", "Keep either * or the names.")
	default:
		for _, namespace := range namespaces {
			f.namespace(name, namespace)
		}
	}
	return namespaces
}

func (f *faults) namespace(name, namespace string) {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		f.add(name, quote(namespace)+" is not a namespace's name", "Use the whole name, in lower-case letters, digits and dashes.")
	}
}

func (f *faults) disabledActions(text string) []string {
	const name = "DECKHAND_DISABLED_ACTIONS"
	known := slices.DeleteFunc(bot.Actions(), func(action string) bool { return action == "view" })
	disabled := list(text)
	for _, action := range disabled {
		if !slices.Contains(known, action) {
			f.add(name, quote(action)+" is not an action that can be switched off", "Choose from "+strings.Join(known, ", ")+".")
		}
	}
	return disabled
}

func (f *faults) prefix(prefix string) string {
	if _, err := bot.Manifest(defaultAppName, prefix); err != nil {
		f.add("DECKHAND_COMMAND_PREFIX", err.Error(), "Use one like prod-, which gives /prod-scale.")
	}
	return prefix
}

// url does not quote a bad address, which may hold a password.
func (f *faults) url(name, text, example string) string {
	if text == "" {
		return ""
	}
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		f.add(name, "it is not an http or https address", "Write it like "+example+", or unset it.")
	}
	return text
}

func (f *faults) boolean(name, text string) bool {
	value, err := strconv.ParseBool(text)
	if err != nil {
		f.add(name, quote(text)+" is neither true nor false", "Use one of those.")
	}
	return value
}

func (f *faults) timeout(name, text string) time.Duration {
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 {
		f.add(name, quote(text)+" is not a length of time", "Use a number above zero with a unit, such as 90s, 10m or 2h.")
	}
	return timeout
}

func (f *faults) multiplier(text string) float64 {
	const most = 1e6
	multiplier, err := strconv.ParseFloat(text, 64)
	// Written so that NaN is out of range too.
	if inRange := multiplier > 0 && multiplier <= most; err != nil || !inRange {
		f.add("DECKHAND_SLACK_RATE_MULTIPLIER", quote(text)+" is not a number above zero and up to a million", "Use one such as 0.5, or unset it.")
	}
	return multiplier
}

func (f *faults) address(text string) string {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		f.add("DECKHAND_LISTEN", quote(text)+" is not a host and port", "Write it like 127.0.0.1:8080, or :8080 for every interface.")
	}
	return text
}

func (f *faults) level(text string) slog.Level {
	var level slog.Level
	if err := level.UnmarshalText([]byte(text)); err != nil {
		f.add("DECKHAND_LOG_LEVEL", quote(text)+" is not a level", "Use debug, info, warn or error.")
	}
	return level
}
