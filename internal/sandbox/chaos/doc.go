// Package chaos has people operate real bot processes while everything around them breaks, and
// then judges what happened by the API server's audit log and the messages in Slack.
//
//	go test ./internal/sandbox/chaos -run TestChaos -v -args -operations 200 -seed 7
//
// A seed fixes the operations and the faults, but not how they interleave. With -without, the bot
// is built with some of its guards taken out, and the run must fail.
//
// The tests drive the run and gather the evidence. The rest of the package judges it, and does no I/O.
package chaos
