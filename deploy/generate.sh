#!/bin/sh
# Writes the manifests that come from the chart. Needs helm.
set -eu
cd "$(dirname "$0")/.."

# render prints the chart without blank lines and source comments, which differ between Helm's versions.
render() {
	manifests=$(helm template deckhand deploy/chart --kube-version 1.34.0 \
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

rbac=$(render --namespace state-namespace --set 'namespaces={workload-namespace}' \
	--set allowTemplateChanges=true,kubernetesCheck=true,actions.delete-workload=true \
	--show-only templates/rbac.yaml --show-only templates/admission-policy.yaml)
cat >internal/sandbox/install/rbac.yaml <<END
# Generated from deploy/chart by deploy/generate.sh, with every action switched on. DO NOT EDIT.
$rbac
END
