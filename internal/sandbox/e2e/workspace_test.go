package e2e

import (
	"os"
	"slices"

	"github.com/deckhand-bot/deckhand/internal/sandbox/slack"
)

func (s *script) CmdAlert(c *call) {
	args := c.parse(2, 2)
	s.step(c)
	posted, err := s.slack.PostAsApp(s.channel, []byte(c.ts.ReadFile(args[1])))
	c.check(err)
	s.saved[args[0]] = posted
}

func (s *script) CmdInvestigate(c *call) {
	message := snapshot[slack.Message](s, c, c.parse(1, 1)[0])
	_, err := s.gesture(c).Shortcut(c.ctx, message, slack.Investigate)
	c.check(err)
}

func (s *script) CmdReadOnly(c *call) {
	s.editChannel(c, func(channel *slack.Channel) { channel.ReadOnly = true })
}

func (s *script) CmdShareChannel(c *call) {
	s.editChannel(c, func(channel *slack.Channel) { channel.ExtShared = true })
}

func (s *script) editChannel(c *call, edit func(*slack.Channel)) {
	c.parse(0, 0)
	s.step(c)
	channels := s.slack.Channels()
	channel := channels[slices.IndexFunc(channels, func(each slack.Channel) bool { return each.ID == s.channel })]
	edit(&channel)
	s.slack.SetChannel(channel)
}

func (s *script) CmdLoseReply(c *call) {
	method := c.parse(1, 1)[0]
	s.step(c)
	s.slack.FailNext(method, 1, slack.Fault{Error: "fatal_error", AfterEffect: true})
}

func (s *script) CmdRefuseNext(c *call) {
	args := c.parse(2, 2)
	s.step(c)
	s.slack.FailNext(args[0], 1, slack.Fault{Error: args[1]})
}

func (s *script) CmdRotateTokens(c *call) {
	files := c.parse(2, 2)
	s.step(c)
	tokens := []string{slack.AppToken + "-rotated", slack.BotToken + "-rotated"}
	s.slack.RotateTokens(tokens[0], tokens[1])
	for i, file := range files {
		c.check(os.WriteFile(c.ts.MkAbs(file), []byte(tokens[i]), 0o600))
	}
	c.check(s.slack.WaitConnected(c.ctx, 1))
}

func (s *script) CmdAsGlobal(c *call) {
	name := c.parse(1, 1)[0]
	s.step(c)
	id := s.id(c, name)
	s.person = "W" + id[1:]
	s.slack.SetPerson(slack.Person{ID: id, GlobalID: s.person, Name: name})
}

// CmdKeepOut leaves Alice alone in the channel.
func (s *script) CmdKeepOut(c *call) {
	s.editChannel(c, func(channel *slack.Channel) { channel.Members = []string{slack.Alice} })
}
