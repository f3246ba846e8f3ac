package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/deckhand-bot/deckhand/internal/sandbox/cluster"
	"github.com/deckhand-bot/deckhand/internal/sandbox/install"
)

// CmdWriteSlowly writes the first file's text into the second, in place, and pauses before the line that holds the marker.
func (s *script) CmdWriteSlowly(c *call) {
	args := c.parse(3, 3)
	text := c.ts.ReadFile(args[0])
	before, _, _ := strings.Cut(text, args[2])
	pause := strings.LastIndex(before, "\n") + 1
	s.step(c)
	file, err := os.Create(c.ts.MkAbs(args[1]))
	c.check(err)
	s.t.Cleanup(func() { _ = file.Close() })
	_, err = file.WriteString(text[:pause])
	c.check(err)
	// As if the pause had lasted an hour already.
	c.check(os.Chtimes(file.Name(), time.Now(), time.Now().Add(-time.Hour)))
	s.finishWriting = func() error {
		_, err = file.WriteString(text[pause:])
		return errors.Join(err, file.Close())
	}
}

func (s *script) CmdFinishWriting(c *call) {
	c.parse(0, 0)
	s.step(c)
	c.check(s.finishWriting())
}

var created = regexp.MustCompile(`"created":"[^"]+"`)

// CmdAgeRecord makes the record that matches a closed one of so long ago.
func (s *script) CmdAgeRecord(c *call) {
	args := c.parse(2, 2)
	age, err := time.ParseDuration(args[1])
	c.check(err)
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		then, _ := json.Marshal(time.Now().Add(-age)) // the year has four digits
		record.Data[recordKey] = created.ReplaceAllString(record.Data[recordKey], `"created":`+string(then)+`,"closed":true`)
		_, err := records.Update(c.ctx, record, metav1.UpdateOptions{})
		return err
	}, c.regexp(args[0]))
}

// CmdPruneRecord deletes the closed record that matches, as a full journal would.
func (s *script) CmdPruneRecord(c *call) {
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		return records.Delete(c.ctx, record.Name, metav1.DeleteOptions{})
	}, c.regexps([]string{c.parse(1, 1)[0], `"closed":true`})...)
}

// CmdCopyRecord stores so many closed copies of the record that matches, under other IDs.
func (s *script) CmdCopyRecord(c *call) {
	args := c.parse(2, 2)
	count := c.number(args[1])
	s.withRecord(c, func(records corev1client.ConfigMapInterface, record *corev1.ConfigMap) error {
		text := created.ReplaceAllString(record.Data[recordKey], `$0,"closed":true`)
		var copies errgroup.Group
		copies.SetLimit(16)
		for i := range count {
			copies.Go(func() error {
				id := fmt.Sprintf("%.10s%010d", strings.TrimPrefix(record.Name, "deckhand-"), i)
				_, err := records.Create(s.t.Context(), &corev1.ConfigMap{
					ObjectMeta: metav1.ObjectMeta{Name: "deckhand-" + id, Labels: record.Labels},
					Data:       map[string]string{recordKey: strings.ReplaceAll(text, strings.TrimPrefix(record.Name, "deckhand-"), id)},
				}, metav1.CreateOptions{})
				return err
			})
		}
		c.check(copies.Wait())
		return nil
	}, c.regexp(args[0]))
}

// CmdToken writes a kubeconfig with a new token of the bot's account, which lasts so long.
func (s *script) CmdToken(c *call) {
	args := c.parse(2, 2)
	life, err := time.ParseDuration(args[1])
	c.check(err)
	s.step(c)
	config := rest.CopyConfig(s.installed(c).Config)
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(life.Seconds()))}}
	issued, err := s.kube.Client.CoreV1().ServiceAccounts(s.state).CreateToken(c.ctx, install.ServiceAccount, request, metav1.CreateOptions{})
	c.check(err)
	config.BearerToken = issued.Status.Token
	path := c.ts.MkAbs(args[0])
	c.check(cluster.WriteKubeconfig(config, path+".next"))
	c.check(os.Rename(path+".next", path))
}
