// Package logs reads containers' logs: the last lines of one, or the matching lines of all pods of a workload.
//
// Every read is bounded in pods, lines, bytes and time, and its result says what a bound left out.
package logs
