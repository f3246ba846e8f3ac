{{/* What the schema cannot say, or cannot say clearly. */}}
{{- define "deckhand.validate" -}}
{{- if not .Values.namespaces -}}
  {{- fail "namespaces is empty. Name the namespaces that the bot may touch: --set 'namespaces={shop}'" -}}
{{- end -}}
{{- if and (has "*" .Values.namespaces) (gt (len .Values.namespaces) 1) -}}
  {{- fail "namespaces has * beside other names. Give either * alone, or the names" -}}
{{- end -}}
{{- if has "*" .Values.fluxNamespaces -}}
  {{- fail "fluxNamespaces has *. Name them; namespaces set to * covers them all already" -}}
{{- end -}}
{{- if has "*" .Values.applicationNamespaces -}}
  {{- fail "applicationNamespaces has *. Name the namespaces that hold Applications" -}}
{{- end -}}
{{- $known := include "deckhand.actionNames" . | splitList " " -}}
{{- range keys .Values.actions -}}
  {{- if not (has . $known) }}{{ fail (printf "actions has '%s', which is no action. Use: %s" . (join ", " $known)) }}{{ end -}}
{{- end -}}
{{- if and .Values.runnableCronJobs (not .Values.integrations.jobs) -}}
  {{- fail "runnableCronJobs is set, but jobs are off: --set integrations.jobs=true" -}}
{{- end -}}
{{- include (empty .Values.join.enabled | ternary "deckhand.validateHub" "deckhand.validateJoin") . -}}
{{- end }}

{{/* A joining cluster runs no bot, so it can be given the hub's values, and ignores those for the pod. */}}
{{- define "deckhand.validateJoin" -}}
{{- if and .Values.join.argocdOnly (not .Values.integrations.argocd) -}}
  {{- fail "join.argocdOnly is set, but Argo CD is off: --set integrations.argocd=true, here and on the hub" -}}
{{- end -}}
{{- if and .Values.join.user .Values.join.group -}}
  {{- fail "join.user and join.group are both set. Keep one" -}}
{{- end -}}
{{- if hasPrefix "system:" .Values.join.group -}}
  {{- fail "join.group is one of Kubernetes' own. All of its members would get the bot's rights and limits. Name a group that holds only the hub" -}}
{{- end -}}
{{- end }}

{{- define "deckhand.validateHub" -}}
{{- if or .Values.join.user .Values.join.group .Values.join.argocdOnly -}}
  {{- fail "join.argocdOnly, join.user and join.group are for a joining cluster: --set join.enabled=true" -}}
{{- end -}}
{{- if not .Values.slack.existingSecret -}}
  {{- fail "slack.existingSecret is empty. Name a Secret with the keys app-token and bot-token: --set slack.existingSecret=slack" -}}
{{- end -}}
{{- if and .Values.policy.inline .Values.policy.existingSecret -}}
  {{- fail "policy.inline and policy.existingSecret are both set. Keep one" -}}
{{- end -}}
{{- if and (include "deckhand.policySecret" .) (or .Values.channels .Values.operators) -}}
  {{- fail "policy is set together with channels or operators. Write those as grants in the policy, and unset them" -}}
{{- end -}}
{{- if not (or .Values.channels .Values.operators (include "deckhand.policySecret" .)) -}}
  {{- fail "Nobody could use the bot. Set channels, operators or policy: --set 'channels={C012AB3CD}'" -}}
{{- end -}}
{{- if and .Values.nodeOperators (not .Values.integrations.nodes) -}}
  {{- fail "nodeOperators is set, but nodes are off: --set integrations.nodes=true" -}}
{{- end -}}
{{- if and .Values.nodeOperators (include "deckhand.policySecret" .) -}}
  {{- fail "policy is set together with nodeOperators. Give a grant in the policy the key nodes, and unset nodeOperators" -}}
{{- end -}}
{{- if and (or .Values.prometheusTokenSecret .Values.prometheusTenant .Values.prometheusClusterLabel) (not .Values.prometheusURL) -}}
  {{- fail "prometheusURL is empty, but a token, a tenant or a cluster label is set for it. Set it, or unset those" -}}
{{- end -}}
{{- if and (or .Values.alertmanager.tokenSecret .Values.alertmanager.tenant .Values.alertmanager.clusterLabel) (not .Values.alertmanager.url) -}}
  {{- fail "alertmanager.url is empty, but a token, a tenant or a cluster label is set for it. Set it, or unset those" -}}
{{- end -}}
{{- if and .Values.clusters (not .Values.clusterName) -}}
  {{- fail "clusters is set, so this cluster needs a name too: --set clusterName=staging" -}}
{{- end -}}
{{- range $name, $cluster := .Values.clusters -}}
  {{- $people := or $cluster.channels $cluster.operators -}}
  {{- range $cluster.disabledActions -}}
    {{- if not (has . (include "deckhand.actionNames" $ | splitList " ")) -}}
      {{- fail (printf "clusters.%s.disabledActions has '%s', which is no action. Use a name from the value actions" $name .) -}}
    {{- end -}}
  {{- end -}}
  {{- if eq $name $.Values.clusterName -}}
    {{- fail (printf "clusters has %s, which is this cluster's clusterName. List only the others" $name) -}}
  {{- else if and $cluster.argocdOnly (not $.Values.integrations.argocd) -}}
    {{- fail (printf "clusters.%s.argocdOnly is set, but Argo CD is off: --set integrations.argocd=true" $name) -}}
  {{- else if and $cluster.argocdOnly (or $cluster.namespaces $people $cluster.nodeOperators) -}}
    {{- fail (printf "clusters.%s.argocdOnly is set together with namespaces or people. Nobody can use such a cluster, so unset one or the other" $name) -}}
  {{- else if $cluster.argocdOnly -}}
  {{- else if not $cluster.namespaces -}}
    {{- fail (printf "clusters.%s.namespaces is empty. Name those that it joined with: --set 'clusters.%s.namespaces={shop}'" $name $name) -}}
  {{- else if and $people (include "deckhand.policySecret" $) -}}
    {{- fail (printf "policy is set together with channels or operators of clusters.%s. Give a grant the key clusters, and unset them" $name) -}}
  {{- else if and $cluster.nodeOperators (include "deckhand.policySecret" $) -}}
    {{- fail (printf "policy is set together with clusters.%s.nodeOperators. Give a grant the keys clusters and nodes, and unset it" $name) -}}
  {{- else if and $cluster.nodeOperators (not $.Values.integrations.nodes) -}}
    {{- fail (printf "clusters.%s.nodeOperators is set, but nodes are off: --set integrations.nodes=true" $name) -}}
  {{- else if not (or $people (include "deckhand.policySecret" $)) -}}
    {{- fail (printf "Nobody could use %s. Set its channels or operators: --set 'clusters.%s.channels={C012AB3CD}'" $name $name) -}}
  {{- end -}}
{{- end -}}
{{- end }}
