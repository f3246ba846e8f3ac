package argo

import (
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
)

// ephemeralAnnotation lists the labels and annotations that a ReplicaSet's pods have only while they are the canary, or the stable ones.
const ephemeralAnnotation = "rollout.argoproj.io/ephemeral-metadata"

// TemplateOf returns the template that a Rollout's ReplicaSet was made from, in the form that [Comparable] gives.
func TemplateOf(set *appsv1.ReplicaSet) *corev1.PodTemplateSpec {
	template := Comparable(&set.Spec.Template)
	var ephemeral metav1.ObjectMeta
	_ = json.Unmarshal([]byte(set.Annotations[ephemeralAnnotation]), &ephemeral) // Most have none.
	for key := range ephemeral.Labels {
		delete(template.Labels, key)
	}
	for key := range ephemeral.Annotations {
		delete(template.Annotations, key)
	}
	return template
}

// Comparable returns a copy of a template without what the API server and the controller add to that of each ReplicaSet.
func Comparable(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template = podspec.WithoutDefaults(template)
	delete(template.Labels, HashLabel)
	affinity := template.Spec.Affinity
	if affinity != nil && affinity.PodAntiAffinity != nil {
		apart := affinity.PodAntiAffinity
		required, preferred := &apart.RequiredDuringSchedulingIgnoredDuringExecution, &apart.PreferredDuringSchedulingIgnoredDuringExecution
		*required = slices.DeleteFunc(*required, selectsByHash)
		*preferred = slices.DeleteFunc(*preferred, func(term corev1.WeightedPodAffinityTerm) bool { return selectsByHash(term.PodAffinityTerm) })
		if len(*required)+len(*preferred) == 0 {
			affinity.PodAntiAffinity = nil
		}
	}
	if equality.Semantic.DeepEqual(affinity, &corev1.Affinity{}) {
		template.Spec.Affinity = nil
	}
	return template
}

func selectsByHash(term corev1.PodAffinityTerm) bool {
	return term.LabelSelector != nil &&
		slices.ContainsFunc(term.LabelSelector.MatchExpressions, func(each metav1.LabelSelectorRequirement) bool { return each.Key == HashLabel })
}

// Made reports whether the ReplicaSet has the Rollout's own template. It goes by all of both, and not by the status.
func (r *Rollout) Made(set *appsv1.ReplicaSet) bool {
	// The Rollout's template may have a key that the ephemeral ones cover.
	own := &appsv1.ReplicaSet{ObjectMeta: set.ObjectMeta, Spec: appsv1.ReplicaSetSpec{Template: r.Spec.Template}}
	return podspec.Digest(TemplateOf(own)) == podspec.Digest(TemplateOf(set))
}
