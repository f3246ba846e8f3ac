// Package kube is the Kubernetes client that every read and every change goes through.
//
// It reads objects by [actions.Target] and refuses a namesake, gives all kinds of workload one view, sends each write once and with a
// precondition, and turns the API's definite answers into an [actions.Refusal]. A custom resource is found by discovery and read as
// unstructured data, and only if its integration is on: see [Options].
package kube
