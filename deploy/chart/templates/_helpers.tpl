{{- define "deckhand.name" -}}
{{- $name := contains "deckhand" .Release.Name | ternary .Release.Name (printf "deckhand-%s" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 63 | trimSuffix "-" -}}
{{- end }}

{{/* For objects outside the release's namespace. Neither part can hold a dot, so no two releases share it. */}}
{{- define "deckhand.uniqueName" -}}
{{ include "deckhand.name" . }}.{{ .Release.Namespace }}
{{- end }}

{{- define "deckhand.labels" -}}
app.kubernetes.io/name: deckhand
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The metadata of an object that has the release's name and namespace. */}}
{{- define "deckhand.metadata" -}}
name: {{ include "deckhand.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "deckhand.labels" . | nindent 2 }}
{{- end }}

{{- define "deckhand.stateNamespace" -}}
{{ .Values.stateNamespace | default .Release.Namespace }}
{{- end }}

{{- define "deckhand.policySecret" -}}
{{- if .Values.policy.inline }}{{ include "deckhand.name" . }}-policy{{ else }}{{ .Values.policy.existingSecret }}{{ end -}}
{{- end }}

{{/* Each action's switch as JSON, with those off that depend on something that is off. */}}
{{- define "deckhand.actions" -}}
{{- $on := dict -}}
{{- range include "deckhand.actionNames" . | splitList " " -}}
  {{- $_ := set $on . (get $.Values.actions . | default false) -}}
{{- end -}}
{{- if not $on.delete }}{{ $_ := set $on "delete-now" false }}{{ end -}}
{{- if not .Values.allowTemplateChanges }}{{ $_ := set $on "rollback" false }}{{ $_ := set $on "make-permanent" false }}{{ end -}}
{{- toJson $on -}}
{{- end }}

{{- define "deckhand.disabledActions" -}}
{{- $off := list -}}
{{- range $action, $on := include "deckhand.actions" . | fromJson -}}
  {{- if not $on }}{{ $off = append $off $action }}{{ end -}}
{{- end -}}
{{- join "," $off -}}
{{- end }}

{{/* What the schema cannot say, or cannot say clearly. */}}
{{- define "deckhand.validate" -}}
{{- if not .Values.namespaces -}}
  {{- fail "namespaces is empty. Name the namespaces that the bot may touch: --set 'namespaces={shop}'" -}}
{{- end -}}
{{- if and (has "*" .Values.namespaces) (gt (len .Values.namespaces) 1) -}}
  {{- fail "namespaces has * beside other names. Give either * alone, or the names" -}}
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
{{- end }}
