package actions

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/deckhand-bot/deckhand/actions/internal/sizes"
)

// MaxResizePods keeps a plan, which lists every pod twice, small enough to store.
const MaxResizePods = 250

// Resize changes the CPU and memory of one container, in a running pod or in the pods of a
// workload, without replacing them. With no values it plans nothing, and says so in [Plan.Found].
type Resize struct {
	// Container may be empty where there is only one, or the pod names a default.
	Container string `json:"container,omitempty"`
	CPU       Size   `json:"cpu,omitzero"`
	Memory    Size   `json:"memory,omitzero"`
	// Pods limits a workload's resize to so many of its pods. Zero means all.
	Pods int `json:"pods,omitempty"`
	// Seen is what a form showed, from [operate.Cluster.Sizes].
	Seen *corev1.ResourceRequirements `json:"seen,omitempty"`

	// Each is filled by planning. Where it is set, it alone says what to write.
	Each []PodResize `json:"each,omitempty"`
	// Back marks an inverse, which passes over a pod that someone else has changed.
	Back bool `json:"back,omitempty"`
	// Left names the pods that planning passed over for that reason.
	Left []string `json:"left,omitempty"`
	// Workload is filled by planning where the target is a pod, with the UID of its workload.
	Workload types.UID `json:"owner,omitempty"`
}

func (Resize) name() string { return "resize" }

func (Resize) rights() []Right { return []Right{RightResize} }

// Only returns a resize of just these pods.
func (r Resize) Only(parts []PodResize) Resize {
	return Resize{Container: r.Container, Each: parts, Back: r.Back, Workload: r.Workload}
}

// fields names each pod, so it does not matter whether a change named the pod or its workload.
func (r Resize) fields(target Target) (fields Fields) {
	if len(r.Each) == 0 {
		return sizeFields(target, r.Container, nil, r.Wanted())
	}
	workload := r.Workload
	if target.Kind != KindPod {
		workload = target.UID
	}
	for _, part := range r.Each {
		for _, field := range sizeFields(part.Target(target.Namespace), r.Container, part.From, part.To) {
			field.Workload = workload
			fields = append(fields, field)
		}
	}
	return fields
}

func (r Resize) with(fields Fields) Action {
	add := func(list corev1.ResourceList, values Values) {
		for name, amount := range values {
			list[corev1.ResourceName(name)] = resource.MustParse(amount) // sizeFields printed it
		}
	}
	var parts []PodResize
	for _, part := range r.Each {
		part.From, part.To = corev1.ResourceList{}, corev1.ResourceList{}
		for _, field := range fields {
			if field.Object.UID == part.UID {
				add(part.From, field.From)
				add(part.To, field.To)
			}
		}
		if len(part.To) > 0 {
			parts = append(parts, part)
		}
	}
	return r.Only(parts)
}

// Wanted returns the values that were asked for by name.
func (r Resize) Wanted() corev1.ResourceList {
	values := corev1.ResourceList{}
	for name, size := range map[corev1.ResourceName]Size{corev1.ResourceCPU: r.CPU, corev1.ResourceMemory: r.Memory} {
		sizes.Request(name).Set(values, size.Request)
		sizes.Limit(name).Set(values, size.Limit)
	}
	return values
}

// Asking returns an unpinned resize of the same container to other values.
func (r Resize) Asking(values corev1.ResourceList) Resize {
	size := func(name corev1.ResourceName) Size {
		return Size{Request: sizes.Request(name).In(values), Limit: sizes.Limit(name).In(values)}
	}
	return Resize{Container: r.Container, Pods: r.Pods, CPU: size(corev1.ResourceCPU), Memory: size(corev1.ResourceMemory)}
}

// Size is what is wanted of one resource. A nil value is left alone, except that it follows the
// other where it must: in a Guaranteed pod, or when the limit would fall below the request.
type Size struct {
	Request *resource.Quantity `json:"request,omitempty"`
	Limit   *resource.Quantity `json:"limit,omitempty"`
}

// PodResize is one pod's part in a [Resize].
type PodResize struct {
	Name string    `json:"name"`
	UID  types.UID `json:"uid"`
	// From and To have the values that change, under names such as "requests.cpu". A value that is
	// added is missing from From.
	From corev1.ResourceList `json:"from,omitempty"`
	To   corev1.ResourceList `json:"to"`
	// Restarts is set if the container's resizePolicy restarts it for this change.
	Restarts bool `json:"restarts,omitempty"`

	// The rest is how the pod stood before, which tells this resize's effects from older ones.
	Generation   int64 `json:"generation,omitempty"`
	RestartCount int32 `json:"restartCount,omitempty"`
	Unfinished   bool  `json:"unfinished,omitempty"`
	// Had has the values that the pod really had, where its spec asked for others that the node had not given.
	Had corev1.ResourceList `json:"had,omitempty"`
}

// Target is the pod, which is in the namespace of the resize's own target.
func (p PodResize) Target(namespace string) Target {
	return Target{Namespace: namespace, Kind: KindPod, Name: p.Name, UID: p.UID}
}

// sizeFields has a field for each resource. Its request and its limit move together, since one that went back alone could cross the other.
func sizeFields(object Target, container string, from, to corev1.ResourceList) (fields Fields) {
	values := func(list corev1.ResourceList, name corev1.ResourceName) Values {
		values := Values{}
		for _, size := range []sizes.Field{sizes.Request(name), sizes.Limit(name)} {
			if amount := size.In(list); amount != nil {
				values[string(size.Key())] = amount.String()
			}
		}
		return values
	}
	for _, name := range sizes.Resources() {
		if set := values(to, name); len(set) > 0 {
			fields = append(fields, Field{Object: object, Path: Path("size/" + container + "/" + string(name)), From: values(from, name), To: set})
		}
	}
	return fields
}
