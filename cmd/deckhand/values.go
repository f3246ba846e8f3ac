package main

import (
	"log/slog"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/deckhand-bot/deckhand/bot"
	"github.com/deckhand-bot/deckhand/internal/linktemplate"
)

// The types of single settings. Each is an [envconfig.Decoder], whose error is a [badValue].
type (
	channelID     string
	namespace     string
	commandPrefix string
	slackURL      string
	prometheusURL string
	linkTemplate  string
	listenAddress string
	boolean       bool
	timeout       time.Duration
	multiplier    float64
	logLevel      slog.Level
)

func (id *channelID) Decode(text string) error {
	*id = channelID(text)
	return checkChannelID(text)
}

func (n *namespace) Decode(text string) error {
	*n = namespace(text)
	return checkNamespace(text)
}

func (p *commandPrefix) Decode(text string) error {
	*p = commandPrefix(text)
	if _, err := bot.Manifest(defaultAppName, text); err != nil {
		return badValue{err.Error(), "Use one like prod-, which gives /prod-scale."}
	}
	return nil
}

func (u *slackURL) Decode(text string) error {
	*u = slackURL(text)
	return checkURL(text, "https://slack.com/api/")
}

func (u *prometheusURL) Decode(text string) error {
	*u = prometheusURL(text)
	return checkURL(text, "http://prometheus.monitoring:9090")
}

func (t *linkTemplate) Decode(text string) error {
	*t = linkTemplate(text)
	if err := linktemplate.Template(text).Check(); err != nil {
		return badValue{err.Error(), "Write it like https://wiki.example.com/{namespace}/{name}, or unset it."}
	}
	return nil
}

func (a *listenAddress) Decode(text string) error {
	*a = listenAddress(text)
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return badValue{quote(text) + " is not a host and port", "Write it like 127.0.0.1:8080, or :8080 for every interface."}
	}
	return nil
}

func (b *boolean) Decode(text string) error {
	value, err := strconv.ParseBool(text)
	if err != nil {
		return badValue{quote(text) + " is neither true nor false", "Use one of those."}
	}
	*b = boolean(value)
	return nil
}

func (t *timeout) Decode(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value <= 0 {
		return badValue{quote(text) + " is not a length of time", "Use a number above zero with a unit, such as 90s, 10m or 2h."}
	}
	*t = timeout(value)
	return nil
}

func (m *multiplier) Decode(text string) error {
	const most = 1e6
	value, err := strconv.ParseFloat(text, 64)
	// Written so that NaN is out of range too.
	if inRange := value > 0 && value <= most; err != nil || !inRange {
		return badValue{quote(text) + " is not a number above zero and up to a million", "Use one such as 0.5, or unset it."}
	}
	*m = multiplier(value)
	return nil
}

func (l *logLevel) Decode(text string) error {
	if err := (*slog.Level)(l).UnmarshalText([]byte(text)); err != nil {
		return badValue{quote(text) + " is not a level", "Use debug, info, warn or error."}
	}
	return nil
}

var (
	channelIDShape = regexp.MustCompile(`^[CG][A-Z0-9]{2,}$`)
	personIDShape  = regexp.MustCompile(`^[UWS][A-Z0-9]{2,}$`)
)

func checkChannelID(id string) error {
	if channelIDShape.MatchString(id) {
		return nil
	}
	return badValue{
		quote(id) + " is not a channel ID",
		"Open the channel's details in Slack and copy the ID at the bottom, such as C012AB3CD.",
	}
}

func checkPersonID(id string) error {
	if personIDShape.MatchString(id) {
		return nil
	}
	return badValue{
		quote(id) + " is not a user or user group ID",
		"Choose Copy member ID in the person's profile (U…), or Copy group ID in the group's (S…).",
	}
}

func checkNamespace(name string) error {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return badValue{quote(name) + " is not a namespace's name", "Use the whole name, in lower-case letters, digits and dashes."}
	}
	return nil
}

// checkURL does not quote a bad address, which may hold a password.
func checkURL(text, example string) error {
	if u, err := url.Parse(text); err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return badValue{"it is not an http or https address", "Write it like " + example + ", or unset it."}
	}
	return nil
}
