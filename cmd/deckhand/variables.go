package main

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/kelseyhightower/envconfig"

	"github.com/deckhand-bot/deckhand/internal/suggest"
)

// variable describes one field of settings.
type variable struct {
	name, fallback, meaning string
	field                   reflect.StructField
}

// variables describes the fields of settings, in order.
func variables() []variable {
	var all []variable
	for field := range reflect.TypeFor[settings]().Fields() {
		all = append(all, variable{field.Tag.Get("envconfig"), field.Tag.Get("default"), field.Tag.Get("desc"), field})
	}
	return all
}

// readSettings decodes every variable, and adds a fault for each that is bad or unknown.
func readSettings(f *faults) settings {
	var s settings
	for _, v := range variables() {
		f.check(v.name, v.decodeInto(&s))
	}
	checkUnknownVariables(f)
	return s
}

// decodeInto hands envconfig a struct of this one field. Given all of them it would stop at the first
// bad value, and a person should learn of every fault at once.
func (v variable) decodeInto(s *settings) error {
	if err := tidyVariable(v.name); err != nil {
		return err
	}
	alone := reflect.New(reflect.StructOf([]reflect.StructField{v.field}))
	err := envconfig.Process("", alone.Interface())
	reflect.ValueOf(s).Elem().FieldByIndex(v.field.Index).Set(alone.Elem().Field(0))
	if parsing, ok := errors.AsType[*envconfig.ParseError](err); ok {
		return parsing.Err // The wrapper quotes the value, which may be a secret.
	}
	return err
}

// tidyVariable trims a variable's spaces, and unsets it if nothing is left. Templates often set a
// variable to nothing, which envconfig does not take for unset.
func tidyVariable(name string) error {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return os.Setenv(name, value)
	}
	return os.Unsetenv(name)
}

// notOurs matches the sandbox's variables, and those that Kubernetes sets for a Service whose name
// starts with "deckhand".
var notOurs = regexp.MustCompile(`^DECKHAND_(KUBE_|TEST_|(\w+_)?(SERVICE_(HOST|PORT)|PORT$|PORT_\d))`)

// checkUnknownVariables reports the variables that look like settings but are none. A misspelt
// DECKHAND_READ_ONLY must not leave the bot writing.
func checkUnknownVariables(f *faults) {
	var known []string
	for _, v := range variables() {
		known = append(known, v.name)
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		name, _, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(strings.ToUpper(name), "DECKHAND_") || slices.Contains(known, name) || notOurs.MatchString(name) {
			continue
		}
		fix := "Unset it."
		if closest, ok := suggest.Closest(name, known); ok {
			fix = "Did you mean " + closest + "?"
		}
		f.add(name, "there is no such setting", fix)
	}
}
