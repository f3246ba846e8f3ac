// Package inspect describes live objects for people: workloads with their pods, events and revisions, autoscalers, Jobs and nodes.
//
// It writes nothing. What is only an addition to an answer, such as a pod's use of CPU, is left out where it cannot be read.
package inspect
