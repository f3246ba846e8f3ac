package alert

import (
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

const (
	// hashLetters are those of the suffixes that Kubernetes makes up. It leaves out vowels, so that they spell nothing.
	hashLetters = "bcdfghjklmnpqrstvwxz2456789"
	digits      = "0123456789"
	// A pod's name is at most keptLength characters of its controller's name and a dash, and then randomLength random ones.
	keptLength, randomLength = 58, 5
	// A CronJob's Job ends in the minutes since 1970.
	minutesLength = 8
	longestHash   = 10
)

// stem is a name from which another may have been generated, and the kinds of owner that would have done so.
type stem struct {
	name string
	fits func(actions.Kind) bool
}

func usesReplicaSets(kind actions.Kind) bool {
	return kind.Can(actions.UsesReplicaSets) || kind.Custom()
}
func numbersPods(kind actions.Kind) bool { return kind.Can(actions.StableIdentity) || kind.Custom() }
func isScheduled(kind actions.Kind) bool { return kind.Can(actions.Scheduled) }
func isJob(kind actions.Kind) bool       { return kind == actions.KindJob }
func anyKind(actions.Kind) bool          { return true }
func ownsPodsItself(kind actions.Kind) bool {
	return kind.Can(actions.PodPerNode) || isJob(kind) || kind.Custom()
}

// stemsOf returns the owners that a name may have been generated from, the nearest first: web for web-7d9f8b6c5-x2x4z.
func stemsOf(name string) (stems []stem) {
	if len(name) == keptLength+randomLength && isMadeOf(name[keptLength:], hashLetters) {
		// The name may have been cut, in the owner's own name, in the Job's time or in the ReplicaSet's hash.
		kept := name[:keptLength]
		stems = append(stems, stem{kept, anyKind})
		if rest, last := cutLast(kept); rest != "" && isMadeOf(last, digits) {
			stems = append(stems, stem{rest, isScheduled})
		}
		if rest, last := cutLast(kept); rest != "" && isMadeOf(last, hashLetters) {
			stems = append(stems, stem{rest, usesReplicaSets})
		}
	}
	rest, last := cutLast(name)
	if rest == "" {
		return stems
	}
	if len(last) == randomLength && isMadeOf(last, hashLetters) {
		stems = append(stems, stem{rest, ownsPodsItself})
		if len(rest) == keptLength-1 { // cut at the dash before the hash
			stems = append(stems, stem{rest, usesReplicaSets})
		}
		if owner, index := cutLast(rest); owner != "" && isMadeOf(index, digits) {
			stems = append(stems, stem{owner, isJob})
		}
		return append(stems, parentsOf(rest)...)
	}
	if isMadeOf(last, digits) {
		stems = append(stems, stem{rest, numbersPods})
	}
	return append(stems, parentsOf(name)...)
}

// parentsOf returns what may have made a ReplicaSet or a Job of that name.
func parentsOf(name string) (stems []stem) {
	rest, last := cutLast(name)
	if rest != "" && len(last) >= minutesLength && isMadeOf(last, digits) {
		stems = append(stems, stem{rest, isScheduled})
	}
	if rest != "" && len(last) >= randomLength && len(last) <= longestHash && isMadeOf(last, hashLetters) {
		stems = append(stems, stem{rest, usesReplicaSets})
	}
	return stems
}

// isGenerated reports whether a controller could have made up the name.
func isGenerated(name string) bool { return len(stemsOf(name)) > 0 }

// isSurelyPod reports whether the name ends in two hashes, as no word does.
func isSurelyPod(name string) bool {
	rest, last := cutLast(name)
	return len(last) == randomLength && isMadeOf(last, hashLetters) && len(parentsOf(rest)) > 0
}

// cutName returns what a pod's name keeps of its owner's.
func cutName(name string) string { return name[:min(len(name), keptLength)] }

func cutLast(name string) (rest, last string) {
	dash := strings.LastIndexByte(name, '-')
	return name[:max(dash, 0)], name[dash+1:]
}

func isMadeOf(text, letters string) bool { return text != "" && strings.Trim(text, letters) == "" }
