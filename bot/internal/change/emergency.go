package change

import "slices"

// PassedFreeze is a freeze that a change goes through in an emergency. Its asker is told, in its channel.
type PassedFreeze struct {
	ID      string `json:"id"`
	Asker   Person `json:"asker"`
	Channel string `json:"channel"`
}

// AsPassed returns what a change keeps of the freeze that the record is.
func (r Record) AsPassed() PassedFreeze {
	return PassedFreeze{ID: r.ID, Asker: r.Asker, Channel: r.Card.Channel}
}

// Passes reports whether the change may go through the freeze.
func (r Record) Passes(freeze Record) bool {
	return slices.ContainsFunc(r.PassedFreezes, func(passed PassedFreeze) bool { return passed.ID == freeze.ID })
}
