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

{{/* The subject of every binding. The admission policies hold the same one, by deckhand.isTheBot. */}}
{{- define "deckhand.subject" -}}
{{- if or .Values.join.user .Values.join.group -}}
apiGroup: rbac.authorization.k8s.io
kind: {{ empty .Values.join.user | ternary "Group" "User" }}
name: {{ .Values.join.user | default .Values.join.group | quote }}
{{- else -}}
kind: ServiceAccount
name: {{ include "deckhand.name" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end -}}
{{- end }}

{{/* CEL for "the subject of the bindings makes this request". */}}
{{- define "deckhand.isTheBot" -}}
{{- if .Values.join.group -}}
{{ toJson .Values.join.group }} in request.userInfo.groups
{{- else -}}
request.userInfo.username == {{ .Values.join.user | default (printf "system:serviceaccount:%s:%s" .Release.Namespace (include "deckhand.name" .)) | toJson }}
{{- end -}}
{{- end }}
