// Package jsonkeys tells a test which keys of a stored format its fixtures leave out.
package jsonkeys

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

const module = "github.com/deckhand-bot/deckhand/"

// Unused names the stored fields that are zero in every sample, at any depth. It looks only into this module's structs.
// A type that occurs in several places needs each of its fields in one of them.
func Unused(samples ...any) []string {
	used := usage{}
	for _, sample := range samples {
		used.visit(reflect.ValueOf(sample))
	}
	var unused []string
	for key, isUsed := range used {
		if !isUsed {
			unused = append(unused, key)
		}
	}
	slices.Sort(unused)
	return unused
}

// usage says of each field that was met whether it ever had a value.
type usage map[string]bool

func (u usage) visit(value reflect.Value) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		u.visit(value.Elem())
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range value.Seq2() {
			u.visit(element)
		}
	case reflect.Struct:
		if !strings.HasPrefix(value.Type().PkgPath(), module) {
			return
		}
		for field, content := range value.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name == "-" || !field.IsExported() && !field.Anonymous {
				continue
			}
			key := fmt.Sprintf("%s.%s (%q)", value.Type(), field.Name, name)
			u[key] = u[key] || !content.IsZero()
			u.visit(content)
		}
	}
}
