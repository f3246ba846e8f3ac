package e2e

import (
	"errors"
	"regexp"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CmdClock sets a variable to the time of day that it will be in so long, in UTC and to the second.
func (s *script) CmdClock(c *call) {
	args := c.parse(2, 2)
	left, err := time.ParseDuration(args[1])
	c.check(err)
	c.ts.Setenv(args[0], time.Now().Add(left).UTC().Format(time.TimeOnly))
}

var storedTime = regexp.MustCompile(`"[0-9]{4}-[0-9]{2}-[0-9]{2}T[^"]+"`)

// CmdAgeSchedule stands in for the passing of time: it moves every date of the schedule that matches back, in its ConfigMap.
func (s *script) CmdAgeSchedule(c *call) {
	args := c.parse(2, 2)
	age, err := time.ParseDuration(args[1])
	c.check(err)
	s.editSchedule(c, c.regexp(args[0]), func(data string) string {
		return storedTime.ReplaceAllStringFunc(data, func(quoted string) string {
			stored, err := time.Parse(time.RFC3339Nano, strings.Trim(quoted, `"`))
			c.check(err)
			return `"` + stored.Add(-age).Format(time.RFC3339Nano) + `"`
		})
	})
}

// editSchedule waits for a schedule whose JSON matches, and rewrites it.
func (s *script) editSchedule(c *call, pattern *regexp.Regexp, edit func(string) string) {
	s.step(c)
	const key = "schedule.json"
	schedules := s.kube.Client.CoreV1().ConfigMaps(s.state)
	c.eventually(func() error {
		list, err := schedules.List(c.ctx, metav1.ListOptions{LabelSelector: "deckhand.dev/schedule"})
		if err != nil {
			return err
		}
		for _, each := range list.Items {
			if pattern.MatchString(each.Data[key]) {
				each.Data[key] = edit(each.Data[key])
				_, err := schedules.Update(c.ctx, &each, metav1.UpdateOptions{})
				return err
			}
		}
		return errors.New("no schedule matches")
	})
}

var storedExpiry = regexp.MustCompile(`"expires":"[^"]+"`)

// CmdExpireSchedule makes the one repeating schedule end so long from now.
func (s *script) CmdExpireSchedule(c *call) {
	left, err := time.ParseDuration(c.parse(1, 1)[0])
	c.check(err)
	s.editSchedule(c, storedExpiry, func(data string) string {
		return storedExpiry.ReplaceAllString(data, `"expires":"`+time.Now().Add(left).UTC().Format(time.RFC3339)+`"`)
	})
}
