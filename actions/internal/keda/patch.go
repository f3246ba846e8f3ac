package keda

import "strconv"

// Patch is a JSON merge patch, which applies only to the version of the object that it was made from.
type Patch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
		// A nil value removes its annotation.
		Annotations map[string]*string `json:"annotations,omitempty"`
	} `json:"metadata"`
	Spec struct {
		Min *int32 `json:"minReplicaCount,omitempty"`
		Max *int32 `json:"maxReplicaCount,omitempty"`
	} `json:"spec,omitzero"`
}

// SetBounds returns the patch that sets the bounds. It leaves out one that stays, so that Deckhand does not come to own it.
func (s *ScaledObject) SetBounds(least, most int32) Patch {
	patch := s.patch()
	if least != s.Spec.Min {
		patch.Spec.Min = &least
	}
	if most != s.Spec.Max {
		patch.Spec.Max = &most
	}
	return patch
}

// Hold returns the patch that pauses the object at a count or, given nil, lifts that pause.
func (s *ScaledObject) Hold(count *int32) Patch {
	var value *string
	if count != nil {
		value = new(strconv.Itoa(int(*count)))
	}
	patch := s.patch()
	patch.Metadata.Annotations = map[string]*string{PausedReplicasAnnotation: value}
	return patch
}

func (s *ScaledObject) patch() Patch {
	var patch Patch
	patch.Metadata.ResourceVersion = s.ResourceVersion
	return patch
}
