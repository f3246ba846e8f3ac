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

// Brief returns the edit as people read it: two images of one repository go by their tags.
func (e Edit) Brief() Edit {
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
