package slack

import (
	"cmp"
	"slices"
)

// The people of the default workspace.
const (
	Alice = "U07ALICE001"
	Bob   = "U07BOB00002"
	Carol = "U07CAROL003"
	// Guest is a multi-channel guest, named "guest".
	Guest = "U07GUEST004"
	// Outsider, named "outsider", belongs to OtherTeamID.
	Outsider = "U07OUTSIDE5"

	// OnCall is the user group "oncall": Alice and Bob.
	OnCall = "S07ONCALL01"
	// OtherTeamID is the organisation at the far end of Shared.
	OtherTeamID = "T07OTHERORG"
	// SiblingTeamID is another workspace of this one's Grid organisation.
	SiblingTeamID = "T07SIBLING1"
)

// The channels of the default workspace. The bot is in the first four.
const (
	Ops      = "C07OPS00001"
	Incident = "C07INCIDENT"
	Audit    = "C07AUDIT001"
	// Shared, named "shared", is shared with another organisation.
	Shared = "C07SHARED01"
	// Public, named "public", is a public channel without the bot.
	Public = "C07PUBLIC01"
	// Private, named "private", is a private channel without the bot.
	Private = "C07PRIVATE1"
	// DM, named "directmessage", is a conversation between people.
	DM = "D07DIRECT01"
	// GroupDM, named "groupmessage", is one between several people. Its ID looks like a channel's.
	GroupDM = "C07GROUPDM1"
)

// Person is an account.
type Person struct {
	ID, Name, Email string
	// TeamID is this workspace's by default.
	TeamID string
	// GlobalID is a second ID, under which the person can also act.
	GlobalID string
	// Zone is a time zone, such as Europe/Berlin.
	Zone    string
	Guest   bool
	Deleted bool
	IsBot   bool
}

// Channel is a conversation.
type Channel struct {
	ID, Name  string
	HasBot    bool
	Private   bool
	ExtShared bool
	Direct    bool
	Archived  bool
	// ReadOnly refuses the bot's posts, and ThreadOnly those outside a thread. conversations.info shows neither.
	ReadOnly, ThreadOnly bool
	// Members are the people in it. Nil means everyone.
	Members []string
}

// Group is a user group.
type Group struct {
	ID, Handle string
	Members    []string
}

type channel struct {
	Channel
	// posts holds each message's versions, oldest first.
	posts [][]Message
	byTS  map[string]int
	// locked holds the threads that take no more replies.
	locked []string
}

func (c *channel) includes(user string) bool {
	return c.Members == nil || slices.Contains(c.Members, user)
}

func (s *Server) populate() {
	for _, p := range append([]Person{
		{ID: Alice, Name: "alice", Email: "alice@example.com", Zone: "Europe/Berlin"},
		{ID: Bob, Name: "bob", Email: "bob@example.com", Zone: "America/New_York"},
		{ID: Carol, Name: "carol", Email: "carol@example.com", Zone: "Asia/Kolkata"},
		{ID: Guest, Name: "guest", Email: "guest@example.net", Guest: true},
		{ID: Outsider, Name: "outsider", TeamID: OtherTeamID},
		{ID: BotUser, Name: BotName, IsBot: true},
	}, s.opts.People...) {
		s.SetPerson(p)
	}
	for _, c := range append([]Channel{
		{ID: Ops, Name: "ops", HasBot: true},
		{ID: Incident, Name: "incident", HasBot: true},
		{ID: Audit, Name: "audit", HasBot: true},
		{ID: Shared, Name: "shared", HasBot: true, ExtShared: true},
		{ID: Public, Name: "public"},
		{ID: Private, Name: "private", Private: true},
		{ID: DM, Name: "directmessage", Private: true, Direct: true},
		{ID: GroupDM, Name: "groupmessage", Private: true, Direct: true},
	}, s.opts.Channels...) {
		s.SetChannel(c)
	}
	s.SetGroup(Group{ID: OnCall, Handle: "oncall", Members: []string{Alice, Bob}})
}

// SetPerson adds a person, or replaces the one with that ID.
func (s *Server) SetPerson(p Person) {
	defer s.edit()()
	p.TeamID = cmp.Or(p.TeamID, TeamID)
	s.names[p.ID] = p.Name
	if i := slices.IndexFunc(s.people, func(old Person) bool { return old.ID == p.ID }); i >= 0 {
		s.people[i] = p
		return
	}
	s.people = append(s.people, p)
}

// SetChannel adds a channel, or changes the one with that ID and keeps its messages.
func (s *Server) SetChannel(c Channel) {
	defer s.edit()()
	s.names[c.ID] = c.Name
	if old := s.channel(c.ID); old != nil {
		old.Channel = c
		return
	}
	s.channels = append(s.channels, &channel{Channel: c, byTS: map[string]int{}})
}

// SetGroup adds a user group, or replaces the one with that ID.
func (s *Server) SetGroup(g Group) {
	defer s.edit()()
	s.names[g.ID] = g.Handle
	s.groups = append(slices.DeleteFunc(s.groups, func(old Group) bool { return old.ID == g.ID }), g)
}

// InviteBot adds the bot to a channel. Nobody can add it to a DM.
func (s *Server) InviteBot(channelID string) { s.setBotMembership(channelID, true) }

// RemoveBot takes the bot out of a channel.
func (s *Server) RemoveBot(channelID string) { s.setBotMembership(channelID, false) }

func (s *Server) setBotMembership(channelID string, member bool) {
	defer s.edit()()
	if c := s.channel(channelID); c != nil && !c.Direct {
		c.HasBot = member
	}
}

// LockThread closes the thread under a message to further replies.
func (s *Server) LockThread(m Message) {
	defer s.edit()()
	if c := s.channel(m.Channel); c != nil {
		c.locked = append(c.locked, m.TS)
	}
}

// Channels lists the conversations in the order they were added.
func (s *Server) Channels() []Channel {
	s.mu.Lock()
	defer s.mu.Unlock()
	channels := make([]Channel, len(s.channels))
	for i, c := range s.channels {
		channels[i] = c.Channel
	}
	return channels
}

// ID finds a person, channel or group by its name, such as "alice" or "ops".
func (s *Server) ID(name string) (string, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, known := range s.names {
		if known == name {
			return id, true
		}
	}
	return "", false
}

// Name returns the name of a person, channel or group, or "".
func (s *Server) Name(id string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.names[id]
}

func (s *Server) person(id string) (Person, bool) {
	if i := slices.IndexFunc(s.people, func(p Person) bool { return p.ID == id || id != "" && p.GlobalID == id }); i >= 0 {
		p := s.people[i]
		p.ID = id
		return p, true
	}
	return Person{}, false
}

func (s *Server) channel(id string) *channel {
	if i := slices.IndexFunc(s.channels, func(c *channel) bool { return c.ID == id }); i >= 0 {
		return s.channels[i]
	}
	return nil
}
