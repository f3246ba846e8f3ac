{{/* What the bot may do in each of its namespaces. */}}
{{- define "deckhand.rules" -}}
{{- $on := include "deckhand.actions" . | fromJson -}}
# View, follow and explain.
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [replicasets]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [list]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [list, watch]
{{- if $on.logs }}
# Logs.
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
{{- end }}
{{- if .Values.kubernetesCheck }}
# Ask what a person may do.
- apiGroups: [authorization.k8s.io]
  resources: [localsubjectaccessreviews]
  verbs: [create]
{{- end }}
{{- if or .Values.podMetrics (and $on.resize (not .Values.readOnly)) }}
# Show what pods use, and warn of memory in use before a resize.
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
{{- end }}
{{- if not .Values.readOnly }}
# Leave an Event that names the person.
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- if $on.scale }}
# Scale.
- apiGroups: [apps]
  resources: [deployments/scale, statefulsets/scale]
  verbs: [get, update]
{{- end }}
{{- if or $on.restart $on.rollback (get $on "make-permanent") (include "deckhand.marksObjects" .) }}
# Restart, pause, roll back, make permanent or hold. The admission policy limits the fields.
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [patch]
{{- else if $on.pause }}
# Pause. The admission policy limits the fields.
- apiGroups: [apps]
  resources: [deployments]
  verbs: [patch]
{{- end }}
{{- if $on.autoscale }}
# Edit an autoscaler.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [update]
{{- end }}
{{- if $on.evict }}
# Evict, and explain a budget's refusal.
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list]
{{- end }}
{{- if $on.delete }}
# Delete a pod.
- apiGroups: [""]
  resources: [pods]
  verbs: [delete]
{{- end }}
{{- if get $on "delete-workload" }}
# Delete a workload or an autoscaler.
- apiGroups: [apps]
  resources: [deployments, statefulsets, daemonsets]
  verbs: [delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [delete]
{{- end }}
{{- if $on.resize }}
# Resize, and warn of a vertical autoscaler.
- apiGroups: [""]
  resources: [pods/resize]
  verbs: [patch]
- apiGroups: [autoscaling.k8s.io]
  resources: [verticalpodautoscalers]
  verbs: [list]
{{- end }}
{{- end }}
{{- include "deckhand.integrationRules" . }}
{{- end }}

{{- define "deckhand.journalRules" -}}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, get, list, watch, update, delete]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, get, list, watch, update, delete]
{{- end }}

{{/* A role and its binding to the bot's account. Without a namespace, both are cluster-wide. */}}
{{- define "deckhand.grant" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "deckhand.labels" .root | nindent 4 }}
rules:
  {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ .name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "deckhand.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ .name }}
subjects:
  - {{ include "deckhand.subject" .root | indent 4 | trim }}
{{- end }}
