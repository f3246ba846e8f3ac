package e2e

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

const recordKey = "record.json"

var armed = regexp.MustCompile(`("state":"(?:armed|overtaken)","deadline":)"[^"]+"`)

// withRecord waits for a record whose JSON matches every pattern, and edits it.
func (s *script) withRecord(c *call, edit func(corev1client.ConfigMapInterface, *corev1.ConfigMap) error, patterns ...*regexp.Regexp) {
	s.step(c)
	records := s.kube.Client.CoreV1().ConfigMaps(s.state)
	c.eventually(func() error {
		list, err := records.List(c.ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		for _, record := range list.Items {
			if matchesAll(record.Data[recordKey], patterns) {
				return edit(records, &record)
			}
		}
		return errors.New("no armed record matches")
	})
}

// CmdDeadline stands in for the passing of time: it edits the armed record that matches, in its ConfigMap.
func (s *script) CmdDeadline(c *call) {
	args := c.parse(2, 2)
	left, err := time.ParseDuration(args[1])
	c.check(err)
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		deadline, _ := json.Marshal(time.Now().Add(left)) // the present year has four digits
		record.Data[recordKey] = armed.ReplaceAllString(record.Data[recordKey], "${1}"+string(deadline))
		_, err := records.Update(c.ctx, record, metav1.UpdateOptions{})
		return err
	}, c.regexp(args[0]), armed)
}

// CmdLoseRecord deletes or damages a record, as a careless administrator would.
func (s *script) CmdLoseRecord(c *call) {
	args := c.parse(2, 2)
	patterns := c.regexps([]string{args[0], `"state":"(armed|standing)"`, `"message":`})
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		if args[1] == "deleted" {
			return records.Delete(c.ctx, record.Name, metav1.DeleteOptions{})
		}
		record.Data[recordKey] = "{"
		_, err := records.Update(c.ctx, record, metav1.UpdateOptions{})
		return err
	}, patterns...)
}

// CmdForgeRecord rewrites a record, as someone who may write ConfigMaps could.
func (s *script) CmdForgeRecord(c *call) {
	args := c.parse(2, 2)
	pattern, replacement, _ := strings.Cut(args[1], "=>")
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		record.Data[recordKey] = c.regexp(pattern).ReplaceAllString(record.Data[recordKey], replacement)
		_, err := records.Update(c.ctx, record, metav1.UpdateOptions{})
		return err
	}, c.regexp(args[0]), c.regexp(pattern), armed)
}
