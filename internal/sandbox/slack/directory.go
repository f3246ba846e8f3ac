package slack

import (
	"cmp"
	"slices"
	"strings"
)

type wireUser struct {
	ID           string      `json:"id"`
	TeamID       string      `json:"team_id"`
	Name         string      `json:"name"`
	RealName     string      `json:"real_name"`
	Zone         string      `json:"tz,omitempty"`
	Deleted      bool        `json:"deleted"`
	IsBot        bool        `json:"is_bot"`
	IsRestricted bool        `json:"is_restricted"`
	Profile      wireProfile `json:"profile"`
	Org          wireOrgUser `json:"enterprise_user,omitzero"`
}

type wireOrgUser struct {
	ID    string   `json:"id"`
	OrgID string   `json:"enterprise_id"`
	Teams []string `json:"teams"`
}

type wireProfile struct {
	DisplayName string `json:"display_name"`
	RealName    string `json:"real_name"`
	Email       string `json:"email,omitempty"`
}

type wireGroup struct {
	ID        string   `json:"id"`
	TeamID    string   `json:"team_id"`
	Name      string   `json:"name"`
	Handle    string   `json:"handle"`
	UserCount int      `json:"user_count"`
	Users     []string `json:"users,omitempty"`
}

type wireChannel struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	IsChannel   bool   `json:"is_channel"`
	IsPrivate   bool   `json:"is_private"`
	IsArchived  bool   `json:"is_archived"`
	IsMember    bool   `json:"is_member"`
	IsShared    bool   `json:"is_shared"`
	IsExtShared bool   `json:"is_ext_shared"`
}

func (s *Server) authTest(request) (reply, *refusal) {
	answer := reply{URL: s.URL() + "/", Team: "Example Co", TeamID: TeamID, OrgID: OrgID, User: encode(BotName), UserID: BotUser, BotID: BotID}
	if s.opts.OrgWide {
		answer.TeamID = OrgID
	}
	return answer, nil
}

func (s *Server) listTeams(request) (reply, *refusal) {
	return reply{Teams: []wireRef{{ID: TeamID, Name: "Example Co"}}}, nil
}

// userInfo marks an outsider by team alone: Slack's is_stranger is not reliable.
func (s *Server) userInfo(req request) (reply, *refusal) {
	p, ok := s.person(req.args["user"])
	if !ok {
		return reply{}, refuse("user_not_found")
	}
	if slices.Contains(s.faults.unknownUsers, p.ID) {
		return reply{}, refuse("internal_error")
	}
	user := wireUser{
		ID: p.ID, TeamID: p.TeamID, Name: p.Name, RealName: p.Name, Zone: p.Zone, Deleted: p.Deleted, IsBot: p.IsBot, IsRestricted: p.Guest,
		Profile: wireProfile{DisplayName: p.Name, RealName: p.Name},
	}
	if p.TeamID == TeamID || p.TeamID == SiblingTeamID {
		user.Org = wireOrgUser{ID: cmp.Or(p.GlobalID, p.ID), OrgID: OrgID, Teams: []string{p.TeamID}}
	}
	if s.hasScope("users:read.email") && p.TeamID == TeamID {
		user.Profile.Email = p.Email
	}
	return reply{User: encode(user)}, nil
}

func (s *Server) listGroups(req request) (reply, *refusal) {
	if s.opts.OrgWide && req.args["team_id"] != TeamID {
		return reply{}, s.breach(RuleRequest, "missing_argument", "%s: an organisation's token must give a team_id", req.method)
	}
	groups := make([]wireGroup, len(s.groups))
	for i, g := range s.groups {
		groups[i] = wireGroup{ID: g.ID, TeamID: TeamID, Name: g.Handle, Handle: g.Handle, UserCount: len(g.Members)}
		if req.flag("include_users") {
			groups[i].Users = g.Members
		}
	}
	return reply{Groups: groups}, nil
}

func (s *Server) listGroupMembers(req request) (reply, *refusal) {
	for _, g := range s.groups {
		if g.ID == req.args["usergroup"] {
			return reply{Users: append([]string{}, g.Members...)}, nil
		}
	}
	return reply{}, refuse("no_such_subteam")
}

func (s *Server) channelInfo(req request) (reply, *refusal) {
	if c := s.channel(req.args["channel"]); c != nil && c.Direct && strings.HasPrefix(c.ID, "C") {
		return reply{}, cmp.Or(s.needScope("mpim:read"), refuse("channel_not_found"))
	}
	c, refused := s.visibleChannel(req)
	if refused != nil {
		return reply{}, refused
	}
	scope := "channels:read"
	if c.Private {
		scope = "groups:read"
	}
	return reply{Channel: encode(c.wire())}, s.needScope(scope)
}

func (c *channel) wire() wireChannel {
	return wireChannel{
		ID: c.ID, Name: c.Name, IsChannel: true, IsPrivate: c.Private, IsArchived: c.Archived,
		IsMember: c.HasBot, IsShared: c.ExtShared, IsExtShared: c.ExtShared,
	}
}

// listChannels filters a page after cutting it, as Slack does, so a short page need not be the last. Pages are small, so that a
// caller has to follow the cursor.
func (s *Server) listChannels(req request) (reply, *refusal) {
	const pageSize = 4
	if s.opts.OrgWide && req.args["team_id"] != TeamID {
		return reply{}, s.breach(RuleRequest, "missing_argument", "%s: an organisation's token must give a team_id", req.method)
	}
	types := strings.Split(cmp.Or(req.args["types"], "public_channel"), ",")
	public, private := slices.Contains(types, "public_channel"), slices.Contains(types, "private_channel")
	if refused := s.needScope("groups:read"); private && refused != nil {
		return reply{}, refused
	}
	first := slices.IndexFunc(s.channels, func(c *channel) bool { return req.args["cursor"] == "" || req.args["cursor"] == c.ID })
	if first < 0 {
		return reply{}, refuse("invalid_cursor")
	}
	answer, end := reply{Channels: []wireChannel{}}, min(first+pageSize, len(s.channels))
	for _, c := range s.channels[first:end] {
		wanted := public && !c.Private || private && c.Private && c.HasBot
		if wanted && !c.Direct && (!c.Archived || !req.flag("exclude_archived")) {
			answer.Channels = append(answer.Channels, c.wire())
		}
	}
	if end < len(s.channels) {
		answer.Metadata = &replyMetadata{NextCursor: s.channels[end].ID}
	}
	return answer, nil
}

// visibleChannel finds a request's channel, if the bot may know that it exists.
func (s *Server) visibleChannel(req request) (*channel, *refusal) {
	c := s.channel(req.args["channel"])
	if c == nil || c.Direct || c.Private && !c.HasBot {
		return nil, refuse("channel_not_found")
	}
	return c, nil
}

func (s *Server) writableChannel(req request) (*channel, *refusal) {
	c, refused := s.visibleChannel(req)
	switch {
	case refused != nil:
		return nil, refused
	case c.Archived:
		return nil, refuse("is_archived")
	case !c.HasBot && !s.hasScope("chat:write.public"):
		return nil, refuse("not_in_channel")
	}
	return c, nil
}
