// Package ownership deals with the owners of an object: the tools that declare it, such as Flux, Argo CD and Helm.
//
// Before a write, it adds to the plan what each owner will do about it, and the hold that would stop that. After the write, it takes
// Deckhand off the fields that would make the owner's next deploy fail. Package owners recognizes the tools; this one does the I/O and
// the wording.
package ownership
