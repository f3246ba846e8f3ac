// Package cronjobs has the handlers of the actions on a CronJob: run it now, and suspend or resume its schedule.
package cronjobs
