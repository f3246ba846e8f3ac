// Package hold has the handler of [actions.Hold], which keeps Flux, Argo CD or KEDA from undoing a change, and later lets it again.
//
// A hold is written under a field manager of its own, so the object itself tells Deckhand's hold from someone else's.
package hold
