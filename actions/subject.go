package actions

// Subject is the workload that an object belongs to, as it is now. A policy goes by it.
type Subject struct {
	Target Target
	// Labels are its own, and not its pods'. They are nil only if it could not be read, and is known by a reference alone.
	Labels map[string]string
}

// HasSubject reports whether an object of the kind is a workload, or belongs to one.
func (k Kind) HasSubject() bool {
	return k.Can(KeepsPods) || k.Can(RunsContainers) || k.Can(HasBounds) || k.Can(RunsToEnd)
}

// IsOwnSubject reports whether an object of the kind never counts as another.
func (k Kind) IsOwnSubject() bool { return k.Can(KeepsPods) || k.Can(Scheduled) }
