package inspect_test

import (
	"strings"
	"testing"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/actions/inspect"
	"github.com/deckhand-bot/deckhand/actions/internal/actionstest"
)

func TestUsersOf(t *testing.T) {
	t.Parallel()
	r := actionstest.NewRig(t)
	for name, spec := range map[string]string{
		"env":       `{"containers":[{"name":"app","env":[{"name":"A","valueFrom":{"secretKeyRef":{"name":"db","key":"a"}}}]}]}`,
		"init":      `{"initContainers":[{"name":"init","image":"shop/init:1","envFrom":[{"secretRef":{"name":"db"}}]}]}`,
		"projected": `{"volumes":[{"name":"all","projected":{"sources":[{"secret":{"name":"db"}},{"configMap":{"name":"flags"}}]}}]}`,
		"namesake":  `{"volumes":[{"name":"db","configMap":{"name":"db"}}]}`,
		"puller":    `{"imagePullSecrets":[{"name":"db"}]}`,
	} {
		r.Patch(r.Create(actions.KindStatefulSet, name, "replicas: 0"), `{"spec":{"template":{"spec":`+spec+`}}}`)
	}
	for source, want := range map[actions.Source]string{{Secret: "db"}: "env init projected", {ConfigMap: "flags"}: "projected", {}: ""} {
		users, err := inspect.UsersOf(t.Context(), r.Kube, r.Name, source)
		var names []string
		for _, user := range users {
			if user.Obstacle == inspect.NoObstacle {
				names = append(names, user.Target.Name)
			}
		}
		if err != nil || strings.Join(names, " ") != want {
			t.Errorf("%+v is used by %q, %v; want %q", source, names, err, want)
		}
	}
}
