// Package timedmodel tests the simplest promise: a timed change goes back.
//
// Several people make timed changes of every kind, on the same and on neighbouring fields, singly and in groups. They extend them and
// hurry them, the timers run out in any order, and replicas die at any request. Since no outsider writes and nobody keeps a change, the
// objects must end exactly as they began, and no card may blame someone.
//
// A second model adds a scheduled scale and a nightly park, and runs the clock through a change of daylight saving. Each run must be on
// record once, at its time on the wall clock.
//
// The API server, the actions, the journal, the engine and the cards' wording are real. The clock and the leases are the test's own, so
// that a seed takes seconds. For more seeds than the usual few:
//
//	go test ./bot/internal/timedmodel -args -seeds 100
package timedmodel
