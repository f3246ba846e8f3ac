package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
	"github.com/deckhand-bot/deckhand/bot/internal/command"
	"github.com/deckhand-bot/deckhand/bot/internal/view"
	"github.com/deckhand-bot/deckhand/bot/internal/words"
)

// VersionsOf asks for a workload's versions in every cluster.
func VersionsOf(workload actions.Target) command.Read {
	return command.About(command.Versions, actions.Target{Namespace: workload.Namespace, Kind: workload.Kind, Name: workload.Name})
}

// Versions draws what the workloads of one name run. Lacking are the clusters that have none, and unavailable the places that did not say.
func Versions(s view.Scene, name string, versions []actions.Version, lacking, unavailable []string) view.Message {
	sheet, summary := s.NewSheet(), "Versions of "+name
	sheet.Several = false // each line says where it is
	sheet.Line(view.Bold("Versions of") + " " + view.Code(name))
	label := imageLabels(versions)
	for _, version := range versions {
		place := version.Target.Cluster
		if slices.ContainsFunc(versions, func(other actions.Version) bool { return keyOf(other) != keyOf(version) }) {
			place += ": " + words.FullName(version.Target)
		}
		sheet.Line(view.Bold(place) + " " + view.Code(label(version.Images)))
		sheet.Note(rolloutNote(version, label), sinceNote(version), commitNote(version))
	}
	if len(lacking) > 0 {
		sheet.Say("Not in " + words.Join(", ", lacking...) + ".")
	}
	drawUnavailable(sheet, unavailable)
	if len(versions) > 0 && !slices.ContainsFunc(versions, func(other actions.Version) bool { return keyOf(other) != keyOf(versions[0]) }) {
		sheet.Note(view.Escape(words.FullName(versions[0].Target)))
	}
	return sheet.Finish(summary)
}

// keyOf is the same for one workload in every cluster.
func keyOf(version actions.Version) actions.Target { return VersionsOf(version.Target).Target }

func rolloutNote(version actions.Version, label func([]string) string) view.Markup {
	state := view.MarkWorking + " still rolling out"
	switch {
	case version.Replicas == 0 && version.Old == 0:
		return "has no pods"
	case version.Old == 0:
		return "rolled out"
	case version.Paused:
		state = view.MarkPaused + " rollout paused"
	case version.Stage != "":
		state = view.MarkWorking + " " + strings.TrimSuffix(version.Stage, ".")
	}
	note := fmt.Sprintf("%s: %d new, %d old", state, version.Updated, version.Old)
	if len(version.OldImages) > 0 {
		note += " on " + label(version.OldImages)
	}
	return view.Escape(note)
}

func sinceNote(version actions.Version) view.Markup {
	switch {
	case version.Since.IsZero():
		return ""
	case version.AtLeast:
		return "since " + view.When(version.Since) + " or earlier"
	}
	return "since " + view.When(version.Since)
}

func commitNote(version actions.Version) view.Markup {
	const fullHash, shortHash = 40, 7
	commit := version.Commit
	if len(commit) == fullHash {
		commit = commit[:shortHash]
	}
	if commit == "" {
		return ""
	}
	return "commit " + view.Code(commit) + view.Escape(", says "+version.CommitFrom)
}

// releaseOf is an image without its registry and path, which clusters that pull from mirrors do not share. A digest is cut short.
func releaseOf(image string) (program, tag string) {
	const shownDigest = len("sha256:") + 12
	name, digest, pinned := strings.Cut(image, "@")
	program, tag, _ = strings.Cut(path.Base(name), ":")
	if pinned {
		return program, tag + "@" + digest[:min(len(digest), shownDigest)]
	}
	return program, cmp.Or(tag, "latest")
}

// imageLabels returns a function that names images by their tags alone, if all of these are of one program.
func imageLabels(versions []actions.Version) func(images []string) string {
	programs := map[string]bool{}
	for _, version := range versions {
		for _, image := range slices.Concat(version.Images, version.OldImages) {
			program, _ := releaseOf(image)
			programs[program] = true
		}
	}
	return func(images []string) string {
		var labels []string
		for _, image := range images {
			program, label := releaseOf(image)
			if len(programs) > 1 {
				label = strings.Replace(program+":"+label, ":@", "@", 1)
			}
			if !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
		return strings.Join(labels, ", ")
	}
}

// Differences draws the workloads of a namespace that are not the same in all of the clusters. With one cluster, it draws them all.
func Differences(s view.Scene, request command.Read, versions []actions.Version, clusters, unavailable []string) view.Message {
	byWorkload := map[actions.Target][]actions.Version{}
	for _, version := range versions {
		byWorkload[keyOf(version)] = append(byWorkload[keyOf(version)], version)
	}
	rows := slices.SortedFunc(maps.Keys(byWorkload), func(a, b actions.Target) int {
		return cmp.Or(cmp.Compare(len(byWorkload[b]), len(byWorkload[a])), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	namespace, total := request.Target.Namespace, words.Count(len(rows), "workload")
	summary := total + " in " + namespace
	if len(clusters) > 1 {
		rows = slices.DeleteFunc(rows, func(workload actions.Target) bool { return agree(byWorkload[workload], len(clusters)) })
		summary = fmt.Sprintf("Versions in %s: %d of %s differ between clusters", namespace, len(rows), total)
	}
	sheet := s.NewSheet()
	sheet.Line(view.Bold(summary))
	shown, pager, position := page(rows, 8, request)
	for _, workload := range shown {
		sheet.Line(view.Code(workload.Name)+"\n"+view.Escape(inEachCluster(byWorkload[workload], clusters)),
			view.Button{Label: "Details", Spoken: words.Shorten("Versions of "+workload.Name, view.MaxLabel), Request: VersionsOf(workload)})
	}
	drawUnavailable(sheet, unavailable)
	sheet.Buttons(pager...)
	sheet.Note(position, s.Where())
	return sheet.Finish(summary)
}

// agree reports whether every cluster has the workload, with the same releases, and no old pods that may have others.
func agree(versions []actions.Version, clusters int) bool {
	label := imageLabels(versions)
	releases := func(version actions.Version) []string {
		return slices.Sorted(strings.SplitSeq(label(version.Images), ", "))
	}
	return len(versions) == clusters && !slices.ContainsFunc(versions, func(version actions.Version) bool {
		return version.Old > 0 || !slices.Equal(releases(version), releases(versions[0]))
	})
}

func inEachCluster(versions []actions.Version, clusters []string) string {
	label := imageLabels(versions)
	var lines []string
	for _, cluster := range clusters {
		line := "not there"
		if i := slices.IndexFunc(versions, func(version actions.Version) bool { return version.Target.Cluster == cluster }); i >= 0 {
			if line = label(versions[i].Images); versions[i].Old > 0 {
				line += ", not on all pods yet"
			}
		}
		if len(clusters) > 1 {
			line = cluster + ": " + line
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}
