package actions

// Pins returns what a planned change holds its target to: the values that were seen, and those that are wanted. Two plans of one
// request have equal pins unless the target has changed in a way that matters. It leaves out what every plan makes up afresh.
func (c Change) Pins() Change {
	switch action := c.Action.(type) {
	case Restart:
		action.Stamp = ""
		c.Action = action
	case Run:
		action.Job = ""
		c.Action = action
	case Evict:
		action.Next = nil
		c.Action = action
	case DeletePod:
		action.Next = nil
		c.Action = action
	}
	return c
}
