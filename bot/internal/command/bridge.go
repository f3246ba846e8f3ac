package command

import "github.com/deckhand-bot/deckhand/actions"

// These serve the front end until it takes the typed requests.

// StoredAbout is About in stored form.
func StoredAbout(verb Verb, target actions.Target) Stored { return Store(About(verb, target)) }

// StoreParsed is Store for the result of a parse.
func StoreParsed(request Request, err error) (Stored, error) { return Store(request), err }

// At is Request.At in stored form.
func (s Stored) At(target actions.Target) Stored {
	if s.Record != "" {
		s.Change.Target = target
		return s
	}
	return Store(s.Request().At(target))
}

// Validate is Request.Validate in stored form.
func (s Stored) Validate() error { return s.Request().Validate() }
