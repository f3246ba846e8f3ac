package command

import (
	"slices"
	"strings"

	"github.com/deckhand-bot/deckhand/actions"
)

// Spec describes one command.
type Spec struct {
	Verb    Verb
	Aliases []string
	// Slash gives the command a slash command of its own, beside the umbrella.
	Slash bool
	// Usage follows the verb. Examples do too, and a test parses each.
	Usage    string
	Summary  string
	Examples []string
	// Kinds are what its name may mean. A bare name is tried as a pod's only if nothing else matches.
	Kinds []actions.Kind
	// Custom adds to Kinds whatever else owns pods, such as an operator's objects.
	Custom bool
	// Picks narrows the kinds that its picker offers. The others are taken by name only to say why they will not do.
	Picks actions.Capability
	// Action is what the command does before parse has added to it, or nil if it only reads.
	Action actions.Action
	// Form shows the action's modal first, unless parse finds that the text says it all.
	Form bool
	// Timed allows "for 2h" and "until 12:00", and Later a start, as in "at 08:30 weekdays".
	Timed, Later bool

	// beforeName takes words that would otherwise be mistaken for the name or its kind.
	beforeName func(*words)
	// One of these takes the command's own arguments, if it has any.
	parseRead  func(*words, *Read) error
	parseWrite func(*words, *Write) error
	// parseGroup, where the command takes several workloads, sets the write's Group if the line names any.
	parseGroup func(*words, *Write) error
	// bare is the listing that the command shows when it is given no name, in place of a picker.
	bare Verb
	// These return what the request means once its name turns out to be a pod's, a CronJob's or a Job's.
	onPod, onCronJob, onJob func(Request) Request
}

// can returns the kinds that have any of the capabilities.
func can(capabilities ...actions.Capability) []actions.Kind {
	return slices.DeleteFunc(actions.Kinds(0), func(kind actions.Kind) bool { return !slices.ContainsFunc(capabilities, kind.Can) })
}

// orPod adds pods to the kinds. With none given, it means pods alone.
func orPod(kinds ...actions.Kind) []actions.Kind { return append(kinds, actions.KindPod) }

// grammar is built once, since every command is parsed before its ack. It is set in init because its parsers look things up in it.
var grammar []Spec

func init() { grammar = commands() }

// Grammar returns every command, in the order of the help. The specs' own slices are shared, and must not be changed.
func Grammar() []Spec { return slices.Clone(grammar) }

func commands() []Spec {
	return []Spec{
		{
			Verb: Scale, Slash: true, Usage: "[NAME] [COUNT] [for TIME]",
			Summary:  "Set the replica count of a workload.",
			Examples: []string{"web 5", "web", "sts db --replicas=3 -n shop", "web 10 for 2h", "web,cart 2x from 08:30 until 12:00"},
			Picks:    actions.Scalable,
			Custom:   true,
			Kinds:    can(actions.KeepsPods), // so that a DaemonSet is told why it does not scale
			Later:    true,
			Action:   actions.Scale{}, Form: true, Timed: true, beforeName: takeCount, parseWrite: parseScale, parseGroup: parseScaleGroup,
		}, {
			Verb: Restart, Aliases: []string{"rollout restart", "bounce"}, Slash: true, Usage: "[NAME]",
			Summary:  "Replace a workload’s pods, by its update strategy.",
			Examples: []string{"web", "ds/log-agent", "web,cart", "using secret/db-creds", "web tomorrow 4am"},
			Later:    true,
			Kinds:    orPod(can(actions.Restartable)...), Action: actions.Restart{}, Form: true, onPod: showPod, parseGroup: parseRestartGroup,
		}, {
			Verb: Bounds, Slash: true, Usage: "[NAME] [min=N] [max=N] [cpu=PERCENT] [for TIME]",
			Summary:  "List the autoscalers, or change the bounds of one.",
			Examples: []string{"checkout max=12", "", "checkout min=3 max=12 cpu=70 for 90 min"},
			Custom:   true,
			Kinds:    can(actions.HasBounds, actions.KeepsPods),
			Action:   actions.Bounds{}, Form: true, Timed: true, Later: true, parseWrite: parseBounds, bare: Autoscalers,
		}, {
			Verb: "resize", Slash: true, Usage: "[NAME] [cpu=REQUEST[/LIMIT]] [memory=REQUEST[/LIMIT]] [container=NAME] [pods=N] [for TIME]",
			Summary:  "Change the CPU and memory of running pods, in place.",
			Examples: []string{"report-worker cpu=2 for 2h", "web cpu=1/2 memory=512Mi pods=1"},
			Kinds:    can(actions.RunsContainers), Action: actions.Resize{}, Form: true, Timed: true, Later: true, parseWrite: parseResize,
		}, {
			Verb: "expand", Usage: "CLAIM [SIZE]",
			Summary:  "Grow a PersistentVolumeClaim, to the size given or by half. It cannot be undone.",
			Examples: []string{"data-db-0 20Gi", "pvc/data-db-0"},
			Kinds:    can(actions.HoldsData), Action: actions.Expand{}, parseWrite: parseExpand,
		}, {
			Verb: "evict", Slash: true, Usage: "POD",
			Summary:  "Evict a pod, if its disruption budget allows.",
			Examples: []string{"db-0"},
			Kinds:    orPod(), Action: actions.Evict{}, Form: true,
		}, {
			Verb: "delete", Usage: "NAME",
			Summary:  "Delete a pod, a workload, an autoscaler or a failed Job.",
			Examples: []string{"pod/db-0", "hpa/checkout"},
			Kinds:    orPod(append(can(actions.HasBounds, actions.Restartable), actions.KindJob)...),
			Action:   actions.Delete{}, Form: true, parseWrite: parseDelete, onPod: deletePod, onJob: clearInstead,
		}, {
			Verb: "rollout", Aliases: []string{"rollout status"}, Slash: true, Usage: "[NAME]",
			Summary:  "Follow a rollout, whoever began it.",
			Examples: []string{"web"},
			Kinds:    can(actions.HasRevisions), Action: actions.Observe{},
		}, {
			Verb: Preview, Usage: "[NAME] [surge=N] [unavailable=N]",
			Summary:  "Show how a rollout would go. It writes nothing.",
			Examples: []string{"web", "web surge=1 unavailable=0"},
			Kinds:    can(actions.HasRevisions), parseRead: parsePreview,
		}, {
			Verb: "rollout pause", Aliases: []string{"pause"}, Usage: "[NAME] [for TIME]",
			Summary:  "Pause the rollout of a Deployment or a Rollout.",
			Examples: []string{"web", "web for 30m"},
			Kinds:    can(actions.HasRevisions, actions.Scheduled), Action: actions.Pause{Paused: true}, Timed: true,
			onCronJob: suspendInstead,
		}, {
			Verb: "rollout resume", Aliases: []string{"resume"}, Usage: "[NAME]",
			Summary:  "Resume a paused rollout or a suspended CronJob.",
			Examples: []string{"web"},
			Kinds:    can(actions.HasRevisions, actions.Scheduled), Action: actions.Pause{}, onCronJob: suspendInstead,
		}, {
			Verb: promote, Aliases: []string{"argo rollouts promote"}, Usage: "[NAME] [full]",
			Summary:  "End the step that an Argo Rollout is at or, with “full”, skip all that are left.",
			Examples: []string{"api", "api full"},
			Kinds:    can(actions.HasRevisions), Picks: actions.Promotable, Action: actions.Promote{}, parseWrite: parsePromote,
		}, {
			Verb: "rollout abort", Aliases: []string{"argo rollouts abort"}, Usage: "[NAME]",
			Summary:  "Stop an Argo Rollout’s update, and return to its stable revision.",
			Examples: []string{"api"},
			Kinds:    can(actions.HasRevisions), Picks: actions.Promotable, Action: actions.Abort{},
		}, {
			Verb: "rollout retry", Aliases: []string{"argo rollouts retry"}, Usage: "[NAME]",
			Summary:  "Start an aborted update again, from its first step.",
			Examples: []string{"api"},
			Kinds:    can(actions.HasRevisions), Picks: actions.Promotable, Action: actions.Retry{},
		}, {
			Verb: Revisions, Aliases: []string{"revisions"}, Usage: "[NAME]",
			Summary:  "List a workload’s revisions and what each changed.",
			Examples: []string{"web"},
			Kinds:    can(actions.HasRevisions),
		}, {
			Verb: "rollout undo", Aliases: []string{"rollback", "roll back"}, Usage: "[NAME] [revision=N]",
			Summary:  "Roll back to the last different revision, or to the one named.",
			Examples: []string{"payments", "payments revision=2"},
			Kinds:    can(actions.HasRevisions), Action: actions.Rollback{}, parseWrite: parseRollback,
		}, {
			Verb: Hold, Usage: "[NAME] [for TIME]",
			Summary:  "Keep Flux, Argo CD or KEDA from undoing changes to a workload or an autoscaler.",
			Examples: []string{"web", "web for 2h", "hpa/checkout"},
			Kinds:    can(actions.Restartable, actions.HasBounds, actions.Scheduled), Action: actions.Hold{}, Timed: true,
		}, {
			Verb: Release, Usage: "[NAME]",
			Summary:  "End a hold, after saying what will come back.",
			Examples: []string{"web"},
			Custom:   true,
			Kinds:    can(actions.Restartable, actions.HasBounds, actions.Scheduled), Action: actions.Hold{Release: true}, bare: Active,
		}, {
			Verb: "silence", Usage: "[NAME] [for TIME]",
			Summary:  "Silence a workload’s alerts in Alertmanager, for an hour or up to 24.",
			Examples: []string{"web for 1h", "web"},
			Kinds:    can(actions.HasRevisions, actions.RunsToEnd), Action: actions.Silence{}, Timed: true,
		}, {
			Verb: "run", Usage: "[NAME]",
			Summary:  "Start a CronJob’s Job now, and follow it to its end.",
			Examples: []string{"nightly"},
			Kinds:    can(actions.Scheduled), Action: actions.Run{}, Later: true,
		}, {
			Verb: "suspend", Usage: "[NAME] [for TIME]",
			Summary:  "Keep a CronJob from starting Jobs.",
			Examples: []string{"nightly", "nightly for 12h"},
			Kinds:    can(actions.Scheduled), Action: actions.Suspend{Suspended: true}, Timed: true, Later: true,
		}, {
			Verb: "stop", Usage: "[JOB]",
			Summary:  "End a Job that hangs. It counts as failed.",
			Examples: []string{"export", "nightly"},
			Kinds:    can(actions.RunsToEnd), Action: actions.StopJob{},
		}, {
			Verb: clearJob, Usage: "[JOB]",
			Summary:  "Delete a Job that has failed, so that its alert stops.",
			Examples: []string{"export"},
			Kinds:    can(actions.RunsToEnd), Action: actions.ClearJob{},
		}, {
			Verb: Park, Usage: "NAMESPACE [-l SELECTOR] [from TIME] until TIME",
			Summary:  "Take a namespace to zero and suspend its CronJobs, for a time.",
			Examples: []string{"shop until 08:00", "shop -l team=web for 12h", "shop from 20:00 until 08:00 weekdays"},
			Timed:    true, Later: true, parseWrite: parsePark,
		}, {
			Verb: Unpark, Usage: "[NAMESPACE]",
			Summary:    "End a park early.",
			Examples:   []string{"shop"},
			parseWrite: parseNamespace,
		}, {
			Verb: "cordon", Usage: "[NODE] [for TIME]",
			Summary:  "Keep new pods off a node.",
			Examples: []string{"node-2", "node-2 for 1h"},
			Kinds:    can(actions.HostsPods), Action: actions.Cordon{Cordoned: true}, Timed: true, bare: Nodes,
		}, {
			Verb: "uncordon", Usage: "[NODE]",
			Summary:  "Let new pods onto a node again.",
			Examples: []string{"node-2"},
			Kinds:    can(actions.HostsPods), Action: actions.Cordon{}, bare: Nodes,
		}, {
			Verb: "drain", Usage: "[NODE] [--delete-emptydir-data]",
			Summary:  "Cordon a node and evict its pods, within their disruption budgets.",
			Examples: []string{"node-2", "node-2 --delete-emptydir-data"},
			Kinds:    can(actions.HostsPods), Action: actions.Drain{}, parseWrite: parseDrain, bare: Nodes,
		}, {
			Verb: List, Aliases: []string{"ls"}, Usage: "[FILTER]",
			Summary:   "List workloads, unhealthy first.",
			Examples:  []string{"", "pay", "-n shop"},
			parseRead: parseFilter,
		}, {
			Verb: Show, Aliases: []string{status}, Usage: "[NAME]",
			Summary:  "Show a workload and its buttons. The word “show” is optional.",
			Examples: []string{"web"},
			Custom:   true,
			Kinds:    can(actions.RunsContainers, actions.RunsToEnd, actions.HostsPods), onPod: showPod,
		}, {
			Verb: Pods, Usage: "[NAME]",
			Summary:  "List a workload’s pods, unhealthy first.",
			Examples: []string{"web"},
			Custom:   true,
			Kinds:    can(actions.KeepsPods, actions.RunsToEnd, actions.HostsPods), parseRead: parsePods,
		}, {
			Verb: Top, Usage: "[NAME]",
			Summary:  "List the pods of a workload or a namespace, those nearest to a limit first.",
			Examples: []string{"web", "-n shop", "-l app=web"},
			Custom:   true,
			Kinds:    can(actions.RunsContainers, actions.RunsToEnd, actions.HostsPods), parseRead: parseTop, onPod: showPod,
		}, {
			Verb: Quota, Usage: "[NAMESPACE]",
			Summary:   "Show a namespace’s use against each limit of its quotas, and the largest users.",
			Examples:  []string{"shop"},
			parseRead: parseQuota,
		}, {
			Verb: Nodes, Summary: "List the nodes, unwell first.",
			Examples: []string{""},
		}, {
			Verb: Pod, Usage: "POD",
			Summary:  "Show a pod and its buttons.",
			Examples: []string{"db-0"},
			Kinds:    orPod(),
		}, {
			Verb: Why, Aliases: []string{"diagnose", "investigate"}, Usage: "[NAME]",
			Summary:  "Say why something is broken, and what would help.",
			Examples: []string{"payments", "svc/web", "pvc/data-db-0"},
			Custom:   true,
			Kinds:    can(actions.RunsContainers, actions.RunsToEnd, actions.HostsPods, actions.RoutesTraffic, actions.HoldsData),
		}, {
			Verb: Events, Usage: "[NAME]",
			Summary:  "Show the latest events, to you alone.",
			Examples: []string{"payments"},
			Custom:   true,
			Kinds:    can(actions.RunsContainers, actions.RunsToEnd, actions.RoutesTraffic, actions.HoldsData), beforeName: takeEventsFor,
		}, {
			Verb: Logs, Aliases: []string{"log"}, Usage: "[NAME] [since=TIME] [grep=TEXT] [tail=N] [previous] [container=NAME]",
			Summary:  "Show the last log lines, or search those of all pods, to you alone.",
			Examples: []string{"payments", "payments previous", "web since=10m grep=ERROR tail=100", "-l app=web --all-containers"},
			Custom:   true,
			Kinds:    can(actions.RunsContainers, actions.RunsToEnd), beforeName: takeLogsContainer, parseRead: parseLogs,
		}, {
			Verb: Active, Summary: "List temporary changes, holds, freezes, watches, what was left paused or at zero, and what waits for approval.",
			Examples: []string{""},
		}, {
			Verb: Schedules, Usage: "[NAME]",
			Summary:   "List the changes that are set for later, and skip or cancel them.",
			Examples:  []string{"", "web"},
			parseRead: parseOptionalName,
		}, {
			Verb: History, Usage: "[NAME]",
			Summary:   "Say who changed what, and when.",
			Examples:  []string{"", "web"},
			parseRead: parseOptionalName,
		}, {
			Verb: Timeline, Usage: "[NAMESPACE or NAME] [since TIME]",
			Summary:   "Put deploys, troubles and changes in order, to post or to copy into a post-mortem.",
			Examples:  []string{"shop since 14:00", "web since 2h", "shop since yesterday 9pm UTC"},
			parseRead: parseTimeline,
		}, {
			Verb: Handover, Usage: "[NAMESPACE]",
			Summary:   "Post what is broken and what is in force, for the next person to take over.",
			Examples:  []string{"", "shop"},
			parseRead: parseHandover,
		}, {
			Verb: Freeze, Usage: `NAMESPACE [for TIME] ["REASON"]`,
			Summary:  "Stop the bot’s writes to a namespace, but not deploys. Promised reverts still run.",
			Examples: []string{`shop for 2h "database migration"`},
			Timed:    true, parseWrite: parseNamespace,
		}, {
			Verb: Unfreeze, Usage: "[NAMESPACE]",
			Summary:    "Lift a freeze.",
			Examples:   []string{"shop"},
			parseWrite: parseNamespace,
		}, {
			Verb: Versions, Usage: "[NAME]",
			Summary:   "Show what a workload runs in each cluster, or which of a namespace’s differ.",
			Examples:  []string{"web", "shop"},
			parseRead: parseOptionalName,
		}, {
			Verb: Watch, Usage: "NAMESPACE|NAME|-l LABELS [deploys|next] [for TIME]",
			Summary:  "Make this channel hear of trouble, of each deploy too, or of the next deploy alone.",
			Examples: []string{"shop", "web for 2h", "-l team=pay deploys", "web next"},
			Timed:    true, parseWrite: parseWatch,
		}, {
			Verb: Unwatch, Usage: "[NAMESPACE|NAME|-l LABELS]",
			Summary:    "End one of this channel’s watches.",
			Examples:   []string{"shop", ""},
			parseWrite: parseWatch,
		}, {
			Verb: Clusters, Summary: "List the clusters that you may see, and how each is doing.",
			Examples: []string{""},
		}, {
			Verb: Whoami, Summary: "Say what you may do here.",
			Examples: []string{""},
		}, {
			Verb: Help, Usage: "[COMMAND]",
			Summary:   "List the commands, or explain one.",
			Examples:  []string{"", "scale"},
			parseRead: parseHelp,
		},
	}
}

// Lookup finds a command by its verb.
func Lookup(verb Verb) (Spec, bool) {
	for _, spec := range grammar {
		if spec.Verb == verb {
			return spec, true
		}
	}
	return Spec{}, false
}

// Request returns what the command asks for before anything is typed after it.
func (s Spec) Request() Request {
	if s.Action == nil && s.parseWrite == nil {
		return Read{Verb: s.Verb}
	}
	return Write{Verb: s.Verb, Change: actions.Change{Action: s.Action}, Form: s.Form}
}

// Rights lists the usual right of the command's action, and of the one that it becomes on a pod or a CronJob.
func (s Spec) Rights() []actions.Right {
	var all []actions.Right
	for _, convert := range []func(Request) Request{func(r Request) Request { return r }, s.onPod, s.onCronJob} {
		if convert == nil {
			continue
		}
		if write, ok := convert(s.Request()).(Write); ok && write.Change.Action != nil {
			all = append(all, write.Change.Right())
		}
	}
	return all
}

// Takes reports whether the command's name may mean an object of the kind.
func (s Spec) Takes(kind actions.Kind) bool {
	return slices.Contains(s.Kinds, kind) || s.Custom && kind.Custom()
}

// Synopsis is the verb with its usage.
func (s Spec) Synopsis() string {
	return strings.TrimSpace(string(s.Verb) + " " + s.Usage)
}

// Line returns the shortest way to type the command with the given text after it.
func (s Spec) Line(prefix, text string) string {
	head, _, _ := strings.Cut(string(s.Verb), " ")
	if parent, _ := Lookup(Verb(head)); !parent.Slash {
		prefix += Umbrella + " "
	}
	return strings.TrimSpace("/" + prefix + string(s.Verb) + " " + text)
}

func (s Spec) phrases() []string {
	return append([]string{string(s.Verb)}, s.Aliases...)
}
