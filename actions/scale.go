package actions

// MaxReplicas is the highest count that [Scale] sets.
const MaxReplicas = 1000

// Scale sets the number of replicas of a Deployment, a StatefulSet, a Rollout, or an object of a kind that [kube.Options] lists.
type Scale struct {
	// From is the count that the person saw. Nil accepts whatever is there.
	From *int32 `json:"from,omitempty"`
	To   int32  `json:"to"`
	// Park marks a scale to zero among many, of which nobody reads each plan. It is refused if it would delete volume claims.
	Park bool `json:"park,omitempty"`
}

func (Scale) name() string { return "scale" }

func (Scale) rights() []Right { return []Right{RightScale} }

func (s Scale) fields(target Target) Fields {
	return Fields{{Object: target, Path: pathReplicas, From: numberValue(s.From), To: numberValue(&s.To)}}
}

func (Scale) with(fields Fields) Action {
	return Scale{From: fields[0].From.number(), To: *fields[0].To.number()}
}
