// Package chaos has people operate real bot processes while everything around them breaks, and
// then judges what happened by the API server's audit log and the messages in Slack.
//
//	go test ./internal/sandbox/chaos -run TestChaos -v -args -operations 200 -seed 7
//
// A seed fixes the operations and the faults, but not how they interleave. With -without, the bot
// is built with some of its guards taken out, and the run must fail.
//
// The tests drive the run and gather the evidence. The rest of the package judges it, and does no I/O.
//
// # Method
//
// In "make chaos", twelve desks of people use the bot's actions, groups, holds, drains, schedules and parks in two clusters, by every way
// in, with and without approval and timers. Of three bot processes, one has a clock 16 s ahead. A colleague and the real Flux change the
// same objects. Each desk also has two workloads and an autoscaler that get nothing but overlapping timed changes, and must end as they
// began. "make test" runs 60 operations in one cluster.
//
// The judge allows a card to be unsure of a write only if it says so, and a timer to miss a colleague's change that ended on the same
// value only if no replica could watch. No record may be taken from a live replica. A takeover may take 30 s, counted from the
// successor's start or resumption, and not across an API server's restart.
//
// Each check has a test with doctored evidence, and this run must fail:
//
//	go test ./internal/sandbox/chaos -run TestChaos -v -args -operations 200 -without precondition,approval,read-back,timer
package chaos
