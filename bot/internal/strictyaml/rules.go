package strictyaml

import "regexp"

// Matching returns a rule that takes what the pattern matches.
func Matching(pattern *regexp.Regexp, problem, fix string) Rule {
	return func(value string) (string, string) {
		if pattern.MatchString(value) {
			return "", ""
		}
		return problem, fix
	}
}

// OrWord extends a rule to take one more word.
func OrWord(word string, check Rule) Rule {
	return func(value string) (problem, fix string) {
		if value == word {
			return "", ""
		}
		if problem, fix = check(value); problem != "" {
			fix += ", or the word " + word
		}
		return problem, fix
	}
}

// Version1 is the rule for the version of a file that has had only one.
func Version1(value string) (problem, fix string) {
	if value == "1" {
		return "", ""
	}
	return "is not a version that this Deckhand reads", `write "version: 1", or upgrade Deckhand`
}
