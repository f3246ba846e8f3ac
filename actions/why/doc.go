// Package why says why a workload, a pod, a Job or a CronJob is unwell: the cause, the evidence for it, and the changes that would help.
//
// It reads the cluster afresh for each diagnosis, and writes nothing. A remedy is an [actions.Offer], for a person to accept.
package why
