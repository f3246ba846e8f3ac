// Package e2e tests whole conversations with the real bot. Each is a
// [testscript] file in a folder of testdata, and has its own namespaces, Slack
// stand-in and bot processes on one shared control plane:
//
//	workload deploy/web 3
//	bot start
//	say /scale web 0
//	expect 'Please confirm' '3 → 0'
//	click Confirm
//	expect -public Done
//	await deploy/web .spec.replicas 0
//	writes 1
//
// Run one with
//
//	go test ./internal/sandbox/e2e -run Scripts/basics/scale_confirm
//
// and add -v to read the conversation. A script also fails if the bot breaks a
// rule of Slack's, logs a token or a panic, or does not end cleanly on SIGTERM.
// DECKHAND_TEST_TIMEOUT, by default 1m, bounds each wait. With DECKHAND_TEST_CONTINUE
// set, a script goes on after a line that fails.
//
// Flags come before arguments. RE is a regular expression, in which . also
// matches a newline and ^ and $ match at lines. OBJECT is kind/name, as kubectl
// takes it; commands that name one take -n NAMESPACE. Nothing is expanded inside
// single quotes, so write 'in '$NS.
//
// # Variables
//
// $NS is the script's namespace and $STATE the bot's own; $NS2 and $NS3 are free
// names. $ALICE, $BOB, $CAROL, $GUEST, $OUTSIDER, $ONCALL, $OPS, $INCIDENT,
// $AUDIT, $SHARED, $PUBLIC and $PRIVATE are Slack IDs. They are also replaced in
// the script's files.
//
// # The bot
//
//	bot start [-proxy] [-nowait] [-released] [NAME...] [KEY=VALUE...]
//	    One replica for each name, by default "a". It serves $OPS and $INCIDENT,
//	    unless DECKHAND_POLICY=$WORK/FILE is given. KEY= unsets. With !, it must
//	    exit with an error. -released runs a release: the folder "released" is run once for each.
//	    With DECKHAND_INTEGRATIONS it gets the rights of [install.Integrations], and $NS
//	    is Argo CD's namespace.
//	integrations              those rights, for a script whose first bot has none on
//	chart KEY=VALUE...        instead, the rights and switches that the real chart gives
//	    for these values and no others, as in: chart allowImageRollback=true
//	bot stop|kill|restart [NAME...]
//	    SIGTERM; SIGKILL; SIGTERM if it runs, then the same start. By default all.
//	[!] log RE...             one line of a bot's log matches them all
//	metric RE N               the matching series add up to N, over the running bots
//	keeps-metrics NEW OLD     one bot has every metric and label that the other has
//	[!] probe PATH            every running bot answers 200, or with ! none does
//	proxy [-times N] delay DURATION|refuse STATUS|hold|hold-reply|lose [RE]
//	    A fault for requests such as "PUT /apis/apps/v1/…/scale"; see [sandbox.Fault].
//	proxy caught|cut|clear    wait for the last fault to hit; break watches; lift faults
//
// # Staying up
//
//	under-traffic refresh|upgrade   no command is lost while sockets or replicas are replaced
//	terminate BOT             SIGTERM, and proxy clear once it has left Slack
//	revoke-tokens             every bot must then exit with an error
//	rotate-tokens APP BOT     replace both tokens, and write the new ones to these files
//	lose-reply METHOD         the next such call to Slack takes effect, and reports an error
//	refuse-next METHOD CODE   the next such call to Slack is refused with this error
//	flood N TEXT COMMAND...   repeat until the ack holds TEXT, which takes at least N
//	idle                      nothing but watches, for three lease renewals
//	in-time DURATION          no longer has passed since a person last acted
//
// # People
//
//	as PERSON [CHANNEL]       at first, alice in ops
//	as-global PERSON          go on under the second ID that Enterprise Grid gives a person
//	invite                    add the bot to the channel
//	read-only                 the channel takes no more posts from the bot
//	keep-out                  everyone but alice leaves the channel
//	share-channel             another company joins the channel
//	alert NAME FILE           another app posts this JSON, as to a webhook; it is saved as NAME
//	investigate NAME          use the shortcut on a saved message
//	say [-raw] [-thread NAME] [-save NAME] TEXT...
//	    A slash command, a mention (@deckhand …) or mere talk. -raw sends it as it is.
//	say -until RE COMMAND...  repeat a command that only reads, until its private answer matches.
//	    For a listing of what has just changed: the bot's caches trail the cluster. A route holds for each try.
//	redeliver NAME            Slack sends a saved mention again
//	edit NAME TEXT...         its author rewrites it to @deckhand TEXT
//	route BOT                 Slack sends the next envelope to this replica
//	click [-in RE] [-near TEXT] [-on NAME] [-twice] [-value TEXT] [-alter RE=>TEXT] LABEL
//	    Waits for the button in the open modal, or else the newest message that has it
//	    and matches -in. -near picks a row, -on a saved snapshot, however stale.
//	pick [-menu LABEL] QUERY RE       type into a menu, and choose the one match
//	[!] offers [-menu LABEL] QUERY RE the options, one on each line, match
//	fill LABEL=VALUE...       waits for a modal with those fields
//	[!] submit [-raw] [-twice] [-enter LABEL] [-on NAME] [LABEL=VALUE...]
//	    Fills and submits. With !, the form must stay open with an error.
//	focused LABEL             the modal opens with the cursor in this field
//	prefilled value|null|absent       how an untouched, pre-filled field is submitted; at first null
//	every-path [-least N] TEXT RE...
//	    Says TEXT, and follows every button and form that comes of it. Each way ends in a
//	    refusal or in a waiting card that matches them all, and at least N do in a card.
//	close                     the modal's Cancel
//
// # What they see
//
//	[!] expect [FILTER...] [-save NAME] RE...
//	    Waits until the open modal, or a message that the bot has posted or edited
//	    since a person last acted, matches every RE. (?P<VAR>…) sets $VAR.
//	count [FILTER...] N [RE...]  so many of the bot's messages match, old ones included
//	verdicts NAMESPACE FILE   every surface agrees with this table of names, levels, phrases and causes
//	pings [NAME...]           exactly these were notified, in all channels: alice, oncall, here
//
// The filters are -public, -private, -modal, -thread (in any), -under NAME (in
// that one), -top (in none), -not RE, -old (unchanged messages too), -new (only
// changed ones) and -ever (earlier versions too). A message reads as
// [blockkit.Render] draws it, with buttons as [Label].
//
// # The cluster
//
//	namespace [-hidden] NAME  another one, before the bot starts; -hidden keeps it from the bot
//	workload [-nowait] [-image I] [-cpu R/L] [-memory R/L] [-pod KEY=VALUE] [-patch YAML] OBJECT [REPLICAS]
//	    A Deployment, StatefulSet or DaemonSet with the label app=NAME and the container
//	    "app", ready. -pod is an annotation of package node, such as never-ready=true.
//	apply FILE
//	ready OBJECT
//	patch [-sub SUBRESOURCE] OBJECT YAML   a strategic merge patch by someone else
//	scale OBJECT N
//	delete OBJECT
//	[!] await [-l SELECTOR] OBJECT [JSONPATH RE]
//	    Waits until it exists and RE matches all of the field, or with ! until that
//	    is not so. A kind alone is a list: await -l app=web pods .items[*].status.phase …
//	get [-l SELECTOR] VAR OBJECT JSONPATH
//	revoke VERBS RESOURCES    take these, each a list with commas, from the bot's Role
//	restore                   give them back
//	webhook FILE              refuse the bot's writes in $NS with this text
//	mutate KEY                a webhook adds this annotation, with a new value each time, to the
//	    pod template of each Deployment that the bot writes to
//	writes [-refused] [-events] N [RE]
//	    So many of the bot's writes outside $STATE landed, or were refused, by the audit
//	    log. RE is tried on "update deployments/scale NS/web 200 BODY". Events are
//	    counted apart, with -events.
//
// # Add-ons
//
// ADDON is flux, helm (Flux's helm-controller), argocd, keda or rollouts. Custom resources take a merge patch.
//
//	crds ADDON...             its kinds alone, so that objects stay as they were written
//	controller [-n NAMESPACE] ADDON
//	    Its kinds and its real controller, for the objects of one namespace. It skips the script
//	    until "make controllers" has built that, and argocd also without root.
//	controller applicationsets   add that controller to Argo CD
//	commit [-folder] flux|helm|argocd NAME FILE
//	    FILE is now all that Git holds for NAME, and $REVISION names it. Unless one exists, a
//	    Kustomization, a HelmRelease or a self-healing Application NAME is made, which deploys it to $NS.
//	    All Applications share the repository http://127.0.0.1:3000/apps, and have seen the commit.
//	    With -folder, none is made.
//	destination NAME          Argo CD knows the present cluster by this name, and by $ADDRESS
//	[!] helm|kubectl ARG...   the real program, in $NS and $WORK; check it with stdout and stderr
//
// # Alertmanager
//
//	alertmanager start        the real one, at $ALERTMANAGER. It groups by namespace
//	alertmanager resolve|expire   end every alert; end every silence, as on its own page
//	alertmanager away|back|lose-reply   refuse the bot's requests; or let its next write land unanswered
//	fire [-save NAME [-group N]] ALERT KEY=VALUE...
//	    Raises an alert with these labels. -save posts and saves Alertmanager's own message, once
//	    its group has N alerts, by default 1.
//	silenced [ALERT...]       exactly these are silenced; it stands as count does
//	silences N [RE...]        so many match, each read as "active 1h0m0s by alice: COMMENT"
//
// # Several clusters
//
//	join NAME [KEY=VALUE...]  start a second control plane with the same namespaces, and the same rights or the chart's for these values.
//	    NAME/proxy.kubeconfig leads to it. The commands about the cluster and its proxy are now about that one.
//	on NAME|home              choose which they are about; start the bot on home
//
// # Access
//
//	swap-policy FILE          replace the policy, and wait until every bot has read it
//	member NAME [EMAIL]       add a full member, whose ID is U08 and the name in capitals
//	unidentified [PERSON...]  Slack cannot say who exactly these people are
//	click-together LABEL PERSON PERSON   at once, each on one of two -proxy replicas
//	audited N RE...           so many audit lines match them all; it stands as count does
//
// # Promises
//
//	write-slowly FROM TO TEXT write a file in place, and pause before the line with TEXT, until finish-writing
//	token FILE DURATION       write a kubeconfig whose token of the bot's account lasts so long
//	age-record RE DURATION    with the bots stopped, the record whose JSON matches is closed, and this old
//	copy-record RE N          store so many closed copies of it
//	prune-record RE           delete it, once it is closed
//
// # Happenings
//
//	shop                      install the demo's shop
//	incident NAME             start one of its incidents, and type the command that it suggests
//	[!] every-button [-least N] NAME   the same, and then tap each button and submit each form that
//	    comes of it. None may be refused, or with ! one must be.
//	node CPU MEMORY           a node of the script's own, $NODE, for pods that name it
//	node-down NAME
//	[!] node-pressure NAME CONDITION   raise MemoryPressure, DiskPressure or PIDPressure; ! lifts it
//	rival MANAGER OBJECT FILE keep applying this, by force
//	deadline RE DURATION      the armed record whose JSON matches is due this long from now
//	lose-record RE deleted|damaged   what becomes of the armed record whose JSON matches
//	forge-record RE RE=>TEXT  rewrite it
//	retype LABEL RE TEXT      replace the matches in a field of the open modal
//	posts-fail CHANNEL CODE|never   Slack answers every post and edit there with this error
//	volume-stats VAR FILE     the URL of a real Prometheus with an hour of figures for claims in $NS. A line
//	    of FILE is CLAIM CAPACITY USED-AN-HOUR-AGO USED-NOW PERCENT-OF-INODES.
//	silent-server VAR         the URL of a server that never answers
//
// A line that starts with [k8s1.36] runs from that version of Kubernetes on, and one with
// [!k8s1.36] before it.
//
// # Clock times
//
// Alice's time zone is Europe/Berlin, Bob's America/New_York and Carol's Asia/Kolkata.
//
//	clock VAR DURATION        the time of day in so long, in UTC and to the second
//	age-schedule RE DURATION  the schedule whose JSON matches was made this much earlier, and so is that much nearer
//	expire-schedule DURATION  the one repeating schedule ends this long from now
//
// # Absence
//
// Nothing shows that a thing will not happen a moment later. So count, pings,
// writes, ! expect and ! log are claims that stand: each is checked again before
// the next action, and those at the end of a script once more after the bots have
// finished their work and exited. To prove one in the middle of a script, follow
// it with "bot restart".
//
// # Adding a command
//
// A method of script such as CmdFooBar(c *call), in any file, is the command
// foo-bar. Every folder of testdata is found and run.
package e2e
