package change

import "slices"

// ApprovalChannel is a channel other than the card's in which the approvers are asked.
type ApprovalChannel struct {
	ID string `json:"id"`
	// Message is the request there, once it is posted. Refused is set if Slack will not take it.
	Message string `json:"message,omitempty"`
	Refused bool   `json:"refused,omitempty"`
}

// AsksIn reports whether the approvers are asked in the channel.
func (a Approval) AsksIn(channel string) bool {
	return slices.ContainsFunc(a.Channels, func(each ApprovalChannel) bool { return each.ID == channel })
}

// AsksElsewhere reports whether the request has reached a channel of the approvers, or still may.
func (a Approval) AsksElsewhere() bool {
	return slices.ContainsFunc(a.Channels, func(each ApprovalChannel) bool { return !each.Refused })
}

// PlaceRequest notes what came of posting the request in one of the approvers' channels.
func (r *Record) PlaceRequest(posted ApprovalChannel) error {
	i := slices.Index(r.Approval.Channels, ApprovalChannel{ID: posted.ID})
	if i < 0 {
		return ErrMovedOn
	}
	r.Approval.Channels = slices.Clone(r.Approval.Channels)
	r.Approval.Channels[i] = posted
	return nil
}
