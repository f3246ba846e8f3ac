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
{{- $known := include "deckhand.actionNames" . | splitList " " -}}
{{- range keys .Values.actions -}}
  {{- if not (has . $known) }}{{ fail (printf "actions has '%s', which is no action. Use: %s" . (join ", " $known)) }}{{ end -}}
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
{{- if and .Values.runnableCronJobs (not .Values.integrations.jobs) -}}
  {{- fail "runnableCronJobs is set, but jobs are off: --set integrations.jobs=true" -}}
{{- end -}}
{{- end }}
