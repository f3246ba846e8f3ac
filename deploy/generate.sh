#!/bin/sh
# Writes the manifests that come from the chart. Needs helm.
set -eu
cd "$(dirname "$0")/.."

# render prints the chart without blank lines and source comments, which differ between Helm's versions.
render() {
	manifests=$(helm template deckhand deploy/chart --kube-version 1.34.0 --no-hooks \
		--set 'channels={C012AB3CD},slack.existingSecret=slack' "$@")
	printf '%s\n' "$manifests" | sed -e '/^# Source: /d' -e '/^ *$/d'
}

plain=$(render --namespace deckhand --set 'namespaces={shop}')
cat >deploy/deckhand.yaml <<END
# Generated from deploy/chart by deploy/generate.sh. Edit a copy.
#
# Replace the namespace "shop", the channel C012AB3CD and the image with your own. For each further
# namespace, repeat the Role and the RoleBinding in "shop", and add it to DECKHAND_NAMESPACES. Then:
#
#   kubectl create namespace deckhand
#   kubectl -n deckhand create secret generic slack --from-file=app-token --from-file=bot-token
#   kubectl apply -f deckhand.yaml
$plain
END

# sandbox FILE WHAT ARG... writes the rights that the sandbox gives its bot.
sandbox() {
	file=$1 what=$2
	shift 2
	rights=$(render --namespace state-namespace --set 'namespaces={workload-namespace}' \
		--set allowTemplateChanges=true,kubernetesCheck=true,actions.stop=true,actions.clear=true,actions.delete-workload=true \
		--show-only templates/rbac.yaml --show-only templates/admission-policy.yaml "$@")
	cat >"internal/sandbox/install/$file" <<END
# Generated from deploy/chart by deploy/generate.sh, with every $what switched on. DO NOT EDIT.
$rights
END
}

sandbox rbac.yaml action --set integrations=null
sandbox integrations.yaml "action and integration" \
	--set-json 'integrations={"flux":true,"argocd":true,"keda":true,"rollouts":true,"helm":true,"jobs":true,"nodes":true,"quotas":true}' \
	--set integrations.services=true,integrations.volumes=true,actions.expand=true \
	--set 'fluxNamespaces=null,argocdNamespace=workload-namespace,runnableCronJobs={nightly,backup}' \
	--show-only templates/admission-holds.yaml --show-only templates/admission-integrations.yaml --show-only templates/admission-jobs.yaml
