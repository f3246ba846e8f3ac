// Package cronjobs has the handlers of the actions on CronJobs and Jobs: run one now, suspend or resume a schedule, stop a Job that
// hangs, and clear one that has failed.
package cronjobs
