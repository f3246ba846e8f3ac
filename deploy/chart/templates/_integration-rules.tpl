{{/* What the integrations add in each of the bot's namespaces. An admission policy limits each patch, and the creation of Jobs. */}}
{{- define "deckhand.integrationRules" -}}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- $uses := .Values.integrations }}
{{- $writes := not .Values.readOnly }}
{{- $marks := include "deckhand.marksObjects" . }}
{{- if and $writes $marks }}
# Hold an autoscaler, or give its fields back to Helm.
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [patch]
{{- end }}
{{- if $uses.flux }}
{{ include "deckhand.fluxRules" . }}
{{- end }}
{{- if $uses.keda }}
# KEDA.
- apiGroups: [keda.sh]
  resources: [scaledobjects]
  verbs: [get, list, watch{{ if and $writes (or $on.scale $on.autoscale $marks) }}, patch{{ end }}]
{{- end }}
{{- if $uses.rollouts }}
# Argo Rollouts.
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, watch{{ if and $writes (or $on.restart $on.pause $on.promote $marks (include "deckhand.rollsBackRollouts" .)) }}, patch{{ end }}]
{{- if and $writes $on.promote }}
- apiGroups: [argoproj.io]
  resources: [rollouts/status]
  verbs: [patch]
{{- end }}
{{- if and $writes $on.scale }}
- apiGroups: [argoproj.io]
  resources: [rollouts/scale]
  verbs: [get, update]
{{- end }}
{{- end }}
{{- range .Values.scalableKinds }}
{{- $kind := splitn "." 2 . }}
# A kind that scales. Its scale reaches nothing but the count.
- apiGroups: [{{ quote $kind._1 }}]
  resources: [{{ quote $kind._0 }}]
  verbs: [get, list, watch]
- apiGroups: [{{ quote $kind._1 }}]
  resources: ["{{ $kind._0 }}/scale"]
  verbs: [get{{ if and $writes $on.scale }}, update{{ end }}]
{{- end }}
{{- range .Values.viewKinds }}
{{- $kind := splitn "." 2 . }}
# A kind whose conditions are shown.
- apiGroups: [{{ quote $kind._1 }}]
  resources: [{{ quote $kind._0 }}]
  verbs: [get, list]
{{- end }}
{{- if $uses.services }}
# Say why a Service has no endpoints.
- apiGroups: [""]
  resources: [services]
  verbs: [get, list]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
{{- end }}
{{- if $uses.volumes }}
# Explain a claim{{ if and $writes $on.expand }}, and expand it{{ end }}.
- apiGroups: [""]
  resources: [persistentvolumeclaims]
  verbs: [get, list{{ if and $writes $on.expand }}, watch, patch{{ end }}]
{{- end }}
{{- if $uses.jobs }}
# Jobs and CronJobs.
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch{{ if and $writes $on.run }}, create{{ end }}{{ if and $writes $on.stop }}, patch{{ end }}{{ if and $writes $on.clear }}, delete{{ end }}]
- apiGroups: [batch]
  resources: [cronjobs]
  verbs: [get, list, watch{{ if and $writes (or $on.suspend $marks) }}, patch{{ end }}]
{{- end }}
{{- if $uses.quotas }}
# Say when a change will not fit.
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [limitranges]
  verbs: [list]
{{- end }}
{{- end }}

{{- define "deckhand.fluxRules" -}}
# Learn whether and when Flux will undo a change.
- apiGroups: [kustomize.toolkit.fluxcd.io]
  resources: [kustomizations]
  verbs: [get]
- apiGroups: [helm.toolkit.fluxcd.io]
  resources: [helmreleases]
  verbs: [get{{ if and .Values.actions.hold (not .Values.readOnly) }}, list, watch, patch{{ end }}]
{{- end }}

{{/* Projects live only in Argo CD's own namespace. */}}
{{- define "deckhand.argocdProjectRules" -}}
{{ include "deckhand.argocdRules" . }}
- apiGroups: [argoproj.io]
  resources: [appprojects]
  verbs: [get, list, watch{{ if and .Values.actions.hold (not .Values.readOnly) }}, patch{{ end }}]
{{- end }}

{{- define "deckhand.argocdRules" -}}
- apiGroups: [argoproj.io]
  resources: [applications]
  verbs: [get, list, watch{{ if and .Values.actions.hold (not .Values.readOnly) }}, patch{{ end }}]
{{- if .Values.kubernetesCheck }}
# Ask whether a person may hold an Application.
- apiGroups: [authorization.k8s.io]
  resources: [localsubjectaccessreviews]
  verbs: [create]
{{- end }}
{{- end }}

{{- define "deckhand.nodeRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch{{ if and .Values.actions.cordon (not .Values.readOnly) }}, patch{{ end }}]
{{- if .Values.kubernetesCheck }}
# Ask what a person may do to a node, which is in no namespace.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
{{- end }}
{{- end }}
