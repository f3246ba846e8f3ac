package addons

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
)

const nudgeInterval = 3 * time.Second

var rolloutResource = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "rollouts"}

// nudgeRollouts annotates each Rollout once whenever it has come to rest, until ctx ends.
//
// Argo Rollouts 1.9 ends a pass by writing its own copy of the object over its cache. A change that came during the pass is lost to it
// until the object changes again, and tests make their changes that quickly.
func nudgeRollouts(ctx context.Context, rollouts dynamic.ResourceInterface) {
	seen, nudged := map[types.UID]string{}, map[types.UID]string{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		list, err := rollouts.List(ctx, metav1.ListOptions{})
		if err != nil {
			return
		}
		for _, rollout := range list.Items {
			uid, version := rollout.GetUID(), rollout.GetResourceVersion()
			if version == seen[uid] && version != nudged[uid] {
				patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"sandbox.deckhand.dev/nudged":%q}}}`, version)
				if patched, err := rollouts.Patch(ctx, rollout.GetName(), types.MergePatchType, patch, metav1.PatchOptions{}); err == nil {
					nudged[uid] = patched.GetResourceVersion()
				}
			}
			seen[uid] = version
		}
	}, nudgeInterval)
}
