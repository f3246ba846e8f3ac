package phrase

import "strings"

// Edit is one value that changes, in words. It is stored with plans, as actions.Edit.
type Edit struct {
	Field string `json:"field,omitempty"`
	From  string `json:"from"`
	To    string `json:"to"`
	// Back is the value to which the inverse leads, where that is not From.
	Back string `json:"back,omitempty"`
}

// These stand in an edit for a value that is missing, and for values that may be secret.
const (
	None    = "none"
	Set     = "set"
	Changed = "changed"
)

// hiddenEdits words the edits that show no value.
var hiddenEdits = map[[2]string]string{{None, Set}: "added", {Set, None}: "removed", {Set, Changed}: "changed"}

// Hidden reports whether the edit names a field and none of its values.
func (e Edit) Hidden() bool { return hiddenEdits[[2]string{e.From, e.To}] != "" }

// Brief returns the edit as people read it. Two images of one repository go by their tags, and a hidden edit has one word, in To.
func (e Edit) Brief() Edit {
	if e.Hidden() {
		return Edit{Field: e.Field, To: hiddenEdits[[2]string{e.From, e.To}]}
	}
	if repository := Repository(e.From); strings.HasSuffix(e.Field, " image") && repository == Repository(e.To) {
		if from, to := tagOf(e.From), tagOf(e.To); from != to {
			e.From, e.To = from, to
		}
	}
	return e
}

// Repository returns an image's name less its tag and digest. A colon before the last slash belongs to the registry's port.
func Repository(image string) string {
	name, _, _ := strings.Cut(image, "@")
	if colon := strings.LastIndex(name, ":"); colon > strings.LastIndex(name, "/") {
		return name[:colon]
	}
	return name
}

// tagOf returns an image's tag and the start of its digest, as far as it has them.
func tagOf(image string) string {
	const shownDigest = len("sha256:") + 12
	tag, digest, pinned := strings.Cut(strings.TrimPrefix(image[len(Repository(image)):], ":"), "@")
	switch {
	case pinned:
		return tag + "@" + digest[:min(len(digest), shownDigest)]
	case tag == "":
		return "latest"
	}
	return tag
}
