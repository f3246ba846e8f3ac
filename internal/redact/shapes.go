package redact

import (
	"regexp"
	"strings"
)

// This file finds the secrets that can be told by their shape, with no key before them.

func shapeCues() []cue {
	cues := []cue{
		{"-----begin ", privateKey}, {"@tcp(", dataSource}, {"@unix(", dataSource}, {"://", urlCredentials}, {`:\/\/`, urlCredentials},
	}
	for _, shape := range []struct{ cues, pattern string }{
		{"eyj", `(eyJ[\w-]{8,}\.[\w-]*\.[\w.-]*[\w-]|eyJ[\w+/-]{40,}=*)`}, // a JWT, or other JSON in base64
		{"ls0tls1crudjti", `(LS0tLS1CRUdJTi[\w+/]+=*)`},                   // PEM in base64, as in a kubeconfig
		{"bearer", `(?i:bearer) +([\w.~+/-]*[\d_.~+/-][\w.~+/-]{5,}=*|[\w.~+/-]{5,}\d[\w.~+/-]*=*|[\w.~+/-]{20,}=*)`},
		{"curl", `curl [^\n]{0,200}?(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']+)`},
		{"hooks.slack.com/", `hooks\.slack\.com/\w+/([\w/]{20,})`},
		{"xox xapp-", `((?:xox[a-z]|xapp)-[\w.-]{8,})`},                              // Slack
		{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", `((?:gh._|github_pat_)\w{20,})`},    // GitHub
		{"glpat- gldt- glrt- glsa_ glc_", `(gl[a-z]+[_-][\w.+/-]{20,}=*)`},           // GitLab, Grafana
		{"akia asia", `(A[KS]IA[A-Z0-9]{16})\b`},                                     // AWS
		{"aiza ya29. gocspx-", `((?:AIza|ya29\.|GOCSPX-)[\w.-]{24,})`},               // Google
		{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", `([a-z_]+_[A-Za-z0-9]{16,})`}, // Stripe
		{"sk-", `(sk-(?:(?:proj|ant|svcacct)-[\w-]{20,}|[A-Za-z0-9]{32,}))`},         // OpenAI, Anthropic
		{"hvs. hvb.", `(hv[sb]\.[\w-]{20,})`},                                        // Vault
		{"sg.", `(SG\.[\w-]{16,}\.[\w-]{16,})`},                                      // SendGrid
		{"npm_ hf_ dop_v1_ shpat_", `((?:npm|hf|dop_v1|shpat)_[A-Za-z0-9]{30,})`},    // npm, Hugging Face, DigitalOcean, Shopify
		{"dckr_pat_ pypi-age", `((?:dckr_pat_|pypi-AgE)[\w-]{20,})`},                 // Docker Hub, PyPI
		{"age-secret-key-", `(AGE-SECRET-KEY-[A-Z0-9]{20,})`},                        // age, as used by SOPS
	} {
		find := wordMatching(regexp.MustCompile(`^` + shape.pattern))
		for text := range strings.FieldsSeq(shape.cues) {
			cues = append(cues, cue{text, find})
		}
	}
	return cues
}

// wordMatching finds the pattern's first group, where the cue starts a word.
func wordMatching(pattern *regexp.Regexp) finder {
	return func(text string, at int) (secret, bool) {
		if !startsWord(text, at) {
			return secret{}, false
		}
		match := pattern.FindStringSubmatchIndex(text[at:])
		if match == nil {
			return secret{}, false
		}
		return secret{at, at + match[2], at + match[3]}, true
	}
}

// startsWord takes an escape before it, such as \n or %20, for a space.
func startsWord(text string, at int) bool {
	return at == 0 || !isAlphanumeric(text[at-1]) || at > 1 && text[at-2] == '\\' || at > 2 && text[at-3] == '%'
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isAlphanumeric(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' }

var (
	keyHeader = regexp.MustCompile(`^-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----`)
	// userInfo is a user and a password, which may hold an @ or a slash, or else a token in place of both.
	userInfo = regexp.MustCompile(`^:(?://|\\/\\/)(?:[^\s:/@"\[]*:([^\s/"]+|[^\s@"]+)|([\w.~%+-]{20,}))@`)
	// portAndPath is what looks like a password in registry:5000/web@sha256:….
	portAndPath = regexp.MustCompile(`^\d+[/?,]`)
)

const keyFooter = "-----END "

// privateKey finds what lies between the first and the last line of a private key, or all the rest if it has been cut short.
func privateKey(text string, at int) (secret, bool) {
	start := at + len(keyHeader.FindString(text[at:]))
	if start == at {
		return secret{}, false
	}
	body, _, _ := strings.Cut(text[start:], keyFooter)
	return secret{at, start, start + len(body)}, body != ""
}

// maxCredentials is how far from its cue the other end of a user and a password is looked for.
const maxCredentials = 2000

func urlCredentials(text string, at int) (secret, bool) {
	url := text[at:min(len(text), at+maxCredentials)]
	if !strings.Contains(url, "@") {
		return secret{}, false
	}
	switch match := userInfo.FindStringSubmatchIndex(url); {
	case match == nil:
		return secret{}, false
	case match[2] < 0:
		return secret{at, at + match[4], at + match[5]}, true
	default:
		return secret{at, at + match[2], at + match[3]}, !portAndPath.MatchString(url[match[2]:match[3]])
	}
}

// dataSource finds the password in user:password@tcp(host), which is how Go programs name a MySQL server.
func dataSource(text string, at int) (secret, bool) {
	from := max(0, at-maxCredentials)
	lead := from + strings.LastIndexAny(text[from:at], " \t\n\"") + 1
	_, password, _ := strings.Cut(text[lead:at], ":")
	return secret{lead, at - len(password), at}, password != ""
}
