package main

// command is one row of the table. In each text, # stands for the number of the round's own objects: see [roundObjects].
type command struct {
	chat string
	// rival is the one line of kubectl or stern that comes closest. It is empty where they have none.
	rival string
	// answer is what the bot's answer has to say. For a change it is empty, and writes is how many writes make the change.
	answer string
	writes int
	// name is what a form wants typed, as a sign that it is meant.
	name string
	// before is kubectl lines that bring the objects to the state in which the command makes sense.
	before []string
	// after is a kubectl line that ends a trouble which the command leaves, and which the bot would keep looking at.
	after string
	// flat is set for a read about one object, whose calls must not grow with the namespace.
	flat bool
}

const rolloutStatus = `patch rollout canary-# --subresource=status --type=merge -p `

// commands are in an order in which each finds what it needs.
var commands = []command{
	{chat: "/kube", answer: "broken", rival: "get deployments,statefulsets,daemonsets,cronjobs,jobs"},
	{chat: "/kube list", answer: "broken", rival: "get deployments,statefulsets,daemonsets"},
	{chat: "/kube show web", answer: "web", rival: "get deployment web -o wide", flat: true},
	{chat: "/kube show nightly", answer: "nightly", rival: "describe cronjob nightly", flat: true},
	{chat: "/kube pods web", answer: "web-", rival: "get pods -l app=web", flat: true},
	{chat: "/kube get pods", answer: "broken-", rival: "get pods"},
	{chat: "/kube pod db-0", answer: "db-0", rival: "describe pod db-0", flat: true},
	{chat: "/kube top web", answer: "web-", rival: "top pods -l app=web", flat: true},
	{chat: "/kube top -n shop", answer: "Mi", rival: "top pods"},
	{chat: "/kube quota shop", answer: "pods", rival: "describe resourcequota"},
	{chat: "/kube nodes", answer: "node", rival: "get nodes"},
	{chat: "/kube why broken", answer: "broken", rival: "describe pods -l app=broken", flat: true},
	{chat: "/kube why web", answer: "web", rival: "describe pods -l app=web", flat: true},
	{chat: "/kube why svc/web", answer: "web", rival: "describe service web", flat: true},
	{chat: "/kube events web", answer: "ScalingReplicaSet", rival: "events --for deployment/web", flat: true},
	{chat: "/kube logs web", answer: "served", rival: "logs deployment/web --tail=50", flat: true},
	{
		chat: "/kube logs web since=1h grep=ERROR", answer: "ERROR", flat: true,
		rival: "stern deployment/web --since=1h --include=ERROR --no-follow --tail=-1",
	},
	{chat: "/rollout web", answer: "web", rival: "rollout status deployment/web", flat: true},
	{chat: "/rollout history web", answer: "web", rival: "rollout history deployment/web", flat: true},
	{chat: "/rollout preview web", answer: "web", flat: true},
	{chat: "/kube versions web", answer: "web", rival: "get deployment web -o wide", flat: true},
	{chat: "/kube clusters", answer: "v1.", rival: "version"},

	{chat: "/scale app-# 2", writes: 1, rival: "scale deployment/app-# --replicas=2"},
	{chat: "/rollout pause app-#", writes: 1, rival: "rollout pause deployment/app-#"},
	{chat: "/rollout resume app-#", writes: 1, rival: "rollout resume deployment/app-#"},
	{
		chat: "/rollout undo app-#", writes: 1, rival: "rollout undo deployment/app-#",
		before: []string{"set image deployment/app-# app=shop/app:2", "rollout status deployment/app-#"},
	},
	{chat: "/restart app-#", writes: 1, rival: "rollout restart deployment/app-#", before: []string{"rollout status deployment/app-#"}},
	{chat: "/hpa scaler-# max=6", writes: 1, rival: `patch hpa scaler-# -p {"spec":{"maxReplicas":6}}`},
	{chat: "/kube delete hpa/scaler-#", writes: 1, name: "scaler-#", rival: "delete hpa scaler-#"},
	{
		chat: "/resize store-#-0 cpu=20m", writes: 1,
		rival: `patch pod store-#-0 --subresource=resize -p {"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"20m"}}}]}}`,
	},
	{chat: "/evict store-#-0", writes: 1, rival: "delete pod store-#-0 --wait=false"},
	{chat: "/kube expand data-# 2Gi", writes: 1, rival: `patch pvc data-# -p {"spec":{"resources":{"requests":{"storage":"2Gi"}}}}`},
	{chat: "/kube hold synced-#", writes: 1, rival: "label deployment/synced-# kustomize.toolkit.fluxcd.io/reconcile=disabled"},
	{chat: "/kube release synced-#", writes: 1, rival: "label deployment/synced-# kustomize.toolkit.fluxcd.io/reconcile-"},
	{
		chat: "/rollout promote canary-#", writes: 1, rival: rolloutStatus + `{"status":{"pauseConditions":null}}`,
		before: []string{
			`patch rollout canary-# --type=merge -p {"spec":{"template":{"metadata":{"annotations":{"release":"2"}}}}}`,
			"wait rollout/canary-# --for=jsonpath={.status.phase}=Paused",
		},
	},
	{
		chat: "/rollout abort canary-#", writes: 1, rival: rolloutStatus + `{"status":{"abort":true}}`,
		before: []string{
			"wait rollout/canary-# --for=jsonpath={.status.currentStepIndex}=1", "wait rollout/canary-# --for=jsonpath={.status.phase}=Paused",
		},
	},
	{
		chat: "/rollout retry canary-#", writes: 1, rival: rolloutStatus + `{"status":{"abort":false}}`,
		before: []string{"wait rollout/canary-# --for=jsonpath={.status.phase}=Degraded"},
	},
	{chat: "/kube run nightly", writes: 1, rival: "create job by-hand-# --from=cronjob/nightly"},
	{chat: "/kube suspend report-#", writes: 1, rival: `patch cronjob report-# -p {"spec":{"suspend":true}}`},
	{chat: "/kube stop export-#", writes: 1, rival: `patch job export-# -p {"spec":{"activeDeadlineSeconds":1}}`},
	{chat: "/kube clear export-#", writes: 1, rival: "delete job export-#", before: []string{"wait job/export-# --for=condition=Failed"}},
	{chat: "/kube park shop -l park=p# for 1h", writes: 3, rival: "scale deployments -l park=p# --replicas=0"},
	{chat: "/kube unpark shop", writes: 3, rival: "scale deployments -l park=p# --replicas=1"},
	{chat: "/kube cordon spare-#", writes: 1, rival: "cordon spare-#"},
	{chat: "/kube uncordon spare-#", writes: 1, rival: "uncordon spare-#"},
	{chat: "/kube drain spare-#", writes: 2, rival: "drain spare-# --skip-wait-for-delete-timeout=1", after: "uncordon spare-#"},

	{chat: "/kube silence app-# for 1h", answer: "[End now]"},
	{chat: "/kube watch app-#", answer: "app-#"},
	{chat: "/kube unwatch app-#", answer: "app-#"},
	{chat: "/kube freeze frozen", answer: "In force"},
	{chat: "/kube unfreeze frozen", answer: "frozen"},
	{chat: "/kube active", answer: "in force"},
	{chat: "/kube schedules", answer: "schedule"},
	{chat: "/kube history", answer: "on record"},
	{chat: "/kube timeline shop since 2h", answer: "shop"},
	{chat: "/kube handover", answer: "broken"},
	{chat: "/kube whoami", answer: "you may"},
	{chat: "/kube help", answer: "/scale"},
}
