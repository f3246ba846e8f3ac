package why

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/health"
	"github.com/deckhand-bot/deckhand/actions/internal/claims"
	"github.com/deckhand-bot/deckhand/actions/internal/phrase"
	"github.com/deckhand-bot/deckhand/actions/internal/podspec"
	"github.com/deckhand-bot/deckhand/actions/kube"
)

// mostClaims bounds the query for a large StatefulSet. Its pods come worst first.
const mostClaims = 200

// weighVolumes adds the fullest of the volumes that these pods of one namespace write to.
func weighVolumes(ctx context.Context, c *kube.Client, pods []*corev1.Pod, d *health.Diagnosis) {
	var names []string
	for _, pod := range pods {
		for _, name := range podspec.WritableClaims(pod) {
			if pod.Spec.NodeName != "" && len(names) < mostClaims && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		return
	}
	fills, err := c.FillOf(ctx, pods[0].Namespace, names)
	if len(fills) == 0 {
		d.Evidence = append(d.Evidence, fillNotChecked("its volumes are", err))
		return
	}
	known := slices.SortedFunc(maps.Keys(fills), func(a, b string) int {
		return cmp.Or(cmp.Compare(fills[b].Share(), fills[a].Share()), cmp.Compare(a, b))
	})
	filling := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !fills[name].Filling() })
	switch {
	case len(filling) > 0:
		claim := actions.Target{Cluster: c.Name, Namespace: pods[0].Namespace, Kind: actions.KindClaim, Name: filling[0]}
		weighFill(ctx, c, claim, fills[claim.Name], d)
		if len(filling) > 1 {
			d.Evidence = append(d.Evidence, "Also filling: "+phrase.ListSome(filling[1:])+".")
		}
	case d.Healthy():
		d.Evidence = append(d.Evidence, fmt.Sprintf("Its fullest volume, “%s”, is %s.", known[0], fills[known[0]]))
	}
	if unknown := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(known, name) }); len(unknown) > 0 {
		d.Evidence = append(d.Evidence, "Not checked: "+phrase.ListSome(unknown)+", for which Prometheus has no figures.")
	}
}

// weighFill adds a volume that is filling, and offers to expand it unless that is under way or cannot work.
func weighFill(ctx context.Context, c *kube.Client, target actions.Target, fill actions.Fill, d *health.Diagnosis) {
	verdict := health.Verdict{Level: health.Limited, Code: health.VolumeFilling}
	if fill.Free == 0 || fill.Inodes >= 1 {
		verdict = health.Verdict{Level: health.Broken, Code: health.VolumeFull}
	}
	d.Weigh(verdict, fmt.Sprintf("Volume “%s” is %s.", target.Name, fill))
	claim, err := c.GetClaim(ctx, target)
	if err != nil {
		d.Evidence = append(d.Evidence, notChecked("whether it can be expanded", err))
		return
	}
	if expansion := claims.Expansion(claim, time.Now()); expansion.State != actions.Done {
		d.Evidence = append(d.Evidence, fmt.Sprintf("It is being expanded to %s: %s.", claims.Requested(claim), expansion.Summary))
		return
	}
	// A file system takes a few percent for itself, and Prometheus trails by a minute or two.
	if capacity := claim.Status.Capacity.Storage(); capacity.Value() > fill.Capacity+fill.Capacity/4 {
		d.Evidence = append(d.Evidence, fmt.Sprintf("Its claim has %s, so that figure may be from before an expansion.", capacity))
		return
	}
	if ptr.Deref(claim.Spec.StorageClassName, "") != "" {
		expand := actions.Change{Target: c.TargetOf(actions.KindClaim, claim), Action: actions.Expand{From: claims.Requested(claim)}}
		d.Offers = append(d.Offers, actions.Offer{Label: "Expand", Change: expand})
	}
}

// fillNotChecked takes what follows "how full". The error is nil if Prometheus answered with nothing.
func fillNotChecked(what string, err error) string {
	cause := "Prometheus has no figures"
	if errors.Is(err, kube.ErrNoPrometheus) {
		cause = "Deckhand has no Prometheus to ask (the chart value prometheusURL)"
	} else if err != nil {
		cause = "Prometheus did not answer"
	}
	return fmt.Sprintf("Not checked: how full %s, as %s.", what, cause)
}

// whyClaim diagnoses a claim by its binding, its expansion and its fill.
func whyClaim(ctx context.Context, c *kube.Client, target actions.Target) (health.Diagnosis, error) {
	claim, err := c.GetClaim(ctx, target)
	if err != nil {
		return health.Diagnosis{}, err
	}
	pods, err := c.ListPods(ctx, claim.Namespace, metav1.ListOptions{FieldSelector: kube.NotEnded().String()})
	if err != nil {
		return health.Diagnosis{}, err
	}
	var users []string
	for _, pod := range pods {
		if slices.Contains(podspec.Claims(pod), claim.Name) {
			users = append(users, pod.Name)
		}
	}
	usedBy := "No pod uses it."
	if len(users) > 0 {
		usedBy = "It is used by " + phrase.Pods(users) + "."
	}
	if claim.Status.Phase != corev1.ClaimBound || claim.DeletionTimestamp != nil {
		verdict, cause := examineUnbound(ctx, c, claim)
		return health.Diagnosis{Verdict: verdict, Cause: cause, Since: verdict.Since, Evidence: []string{usedBy}}, nil
	}
	d := health.Diagnosis{Verdict: health.Verdict{Level: health.OK}}
	fills, err := c.FillOf(ctx, claim.Namespace, []string{claim.Name})
	fill, known := fills[claim.Name]
	switch {
	case !known:
		d.Verdict = health.Verdict{Level: health.Unknown, Code: health.Unreadable}
		d.Cause = fmt.Sprintf("Claim “%s” is bound, but I cannot tell how full it is.", claim.Name)
		d.Evidence = []string{fillNotChecked("it is", err)}
	case fill.Filling():
		weighFill(ctx, c, c.TargetOf(actions.KindClaim, claim), fill, &d)
	default:
		d.Cause = fmt.Sprintf("Volume “%s” is %s.", claim.Name, fill)
	}
	switch expansion := claims.Expansion(claim, time.Now()); {
	case expansion.Cause != "":
		finding := fmt.Sprintf("Its expansion to %s is stuck. %s", claims.Requested(claim), expansion.Cause)
		d.Weigh(health.Verdict{Level: health.Limited, Code: health.StuckResize}, finding)
	case expansion.State != actions.Done && (!known || !fill.Filling()):
		d.Evidence = append(d.Evidence, fmt.Sprintf("It is being expanded to %s: %s.", claims.Requested(claim), expansion.Summary))
	}
	d.Evidence = append(d.Evidence, fmt.Sprintf("It has %s, of %s. %s", claim.Status.Capacity.Storage(), describeClass(claim), usedBy))
	return d, nil
}

func describeClass(claim *corev1.PersistentVolumeClaim) string {
	if class := ptr.Deref(claim.Spec.StorageClassName, ""); class != "" {
		return "storage class “" + class + "”"
	}
	return "no storage class"
}

// examineUnbound says why a claim cannot be mounted. Only its events tell a failure from a wait.
func examineUnbound(ctx context.Context, c *kube.Client, claim *corev1.PersistentVolumeClaim) (health.Verdict, string) {
	// provisionTimeout is how long a driver may take to make a volume, if it reports no fault.
	const provisionTimeout = 5 * time.Minute
	verdict := health.Verdict{Level: health.Broken, Code: health.Unbound, Since: claim.CreationTimestamp.Time}
	switch {
	case claim.DeletionTimestamp != nil:
		verdict.Since = time.Time{}
		return verdict, fmt.Sprintf("Claim “%s” is being deleted. It goes once no pod uses it, and no new pod can.", claim.Name)
	case claim.Status.Phase == corev1.ClaimLost:
		verdict.Since = time.Time{}
		return verdict, fmt.Sprintf("Claim “%s” has lost its volume, %s.", claim.Name, claim.Spec.VolumeName)
	}
	cause := fmt.Sprintf("Claim “%s” is not bound. It asks for %s, of %s.", claim.Name, claims.Requested(claim), describeClass(claim))
	events, _ := c.EventsOf(ctx, claim) // They only explain.
	var last *corev1.Event
	for _, event := range events {
		// A driver that fails goes on saying that it is trying.
		if last == nil || last.Type != corev1.EventTypeWarning || event.Type == corev1.EventTypeWarning {
			last = event
		}
	}
	failed := last != nil && (last.Type == corev1.EventTypeWarning || last.Reason == "FailedBinding")
	if waits := last != nil && last.Reason == "WaitForFirstConsumer"; waits || !failed && time.Since(verdict.Since) < provisionTimeout {
		verdict = health.Verdict{Level: health.Progressing, Code: health.Starting}
	}
	if last != nil {
		cause += " " + phrase.WithDetail("Event "+last.Reason, last.Message)
	}
	return verdict, cause
}
