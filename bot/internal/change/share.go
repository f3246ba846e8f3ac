package change

// Share notes that someone has agreed to show the change in its channel, whoever reads that. The first to agree is remembered.
func (r *Record) Share(by Person) error {
	if !r.Card.Shared() {
		r.Card.SharedBy = by
	}
	return nil
}

// Shared reports whether someone has agreed to show the change to another company.
func (c Card) Shared() bool { return c.SharedBy.ID != "" }
