package owners

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Projects is where Argo CD's AppProjects are served.
var Projects = schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "appprojects"}

var windowsPath = []string{"spec", "syncWindows"}

// denyWindow is a sync window that never opens, for one Application. The chart's admission policy describes the same shape.
type denyWindow struct{ app types.NamespacedName }

// selector names the Application, and then marks the window as Deckhand's with a name that no Application can have. A description would
// not do, as Argo CD 2 drops it. The mark also keeps the window from equalling somebody's own, for which Argo CD refuses the project.
func (w denyWindow) selector() []string { return []string{w.app.Name, "deckhand:" + w.app.Namespace} }

func (w denyWindow) is(window map[string]any) bool {
	return text(window, "kind") == "deny" && slices.Equal(texts(window, "applications"), w.selector())
}

func (denyWindow) Path() []string { return windowsPath }

func (w denyWindow) Position(project Bearer) Position {
	if slices.ContainsFunc(entries(project.UnstructuredContent(), windowsPath...), w.is) {
		return OffByDeckhand
	}
	return On
}

func (denyWindow) Value(Bearer) *string { return nil }

func (w denyWindow) Held(project Bearer) any {
	selector := w.selector()
	window := map[string]any{"kind": "deny", "schedule": "* * * * *", "duration": "24h", "applications": []any{selector[0], selector[1]}}
	if AllowsSyncByHand(project) {
		window["manualSync"] = true
	}
	return append(w.others(project), window)
}

func (w denyWindow) Released(project Bearer, _ *string) any {
	if others := w.others(project); len(others) > 0 {
		return others
	}
	return nil
}

// others lists the rest of the project's windows. The list is atomic, so every write sends them all.
func (w denyWindow) others(project Bearer) (others []any) {
	for _, window := range entries(project.UnstructuredContent(), windowsPath...) {
		if !w.is(window) {
			others = append(others, window)
		}
	}
	return others
}

// AllowsSyncByHand reports whether a hold's window may let people sync by hand. While a deny window is in force, Argo CD does not look at
// the allow windows, so it must not where one of those forbids that.
func AllowsSyncByHand(project Bearer) bool {
	return !slices.ContainsFunc(entries(project.UnstructuredContent(), windowsPath...), func(window map[string]any) bool {
		return text(window, "kind") == "allow" && !isTrue(window, "manualSync")
	})
}

// windowsForbid reports whether the project's windows keep the Application from syncing by itself at that time.
func windowsForbid(project, app *unstructured.Unstructured, now time.Time) bool {
	limited, allowed := false, false
	for _, window := range entries(project.Object, windowsPath...) {
		switch kind := text(window, "kind"); {
		case !covers(window, app):
		case kind == "deny" && isActive(window, now):
			return true
		case kind == "allow":
			limited, allowed = true, allowed || isActive(window, now)
		}
	}
	return limited && !allowed
}

func covers(window map[string]any, app *unstructured.Unstructured) bool {
	destination := func(key string) string { return text(app.Object, "spec", "destination", key) }
	var matched []bool
	for key, value := range map[string]string{
		"applications": app.GetName(), "clusters": cmp.Or(destination("name"), destination("server")), "namespaces": destination("namespace"),
	} {
		if patterns := texts(window, key); len(patterns) > 0 {
			matched = append(matched, slices.ContainsFunc(patterns, func(pattern string) bool {
				matches, _ := path.Match(pattern, value) // A bad pattern matches nothing.
				return matches || pattern == "*"
			}))
		}
	}
	return slices.Contains(matched, true) && (!isTrue(window, "andOperator") || !slices.Contains(matched, false))
}

func isActive(window map[string]any, now time.Time) bool {
	schedule, err := cron.ParseStandard(text(window, "schedule"))
	if err != nil {
		return false
	}
	if zone, err := time.LoadLocation(text(window, "timeZone")); err == nil {
		now = now.In(zone)
	}
	length, _ := time.ParseDuration(text(window, "duration")) // Zero is never active.
	start := schedule.Next(now.Add(-length))
	return !start.IsZero() && start.Before(now)
}
