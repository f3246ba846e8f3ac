{{/* The switches under the value "actions". One that values.yaml does not turn on is off. */}}
{{- define "deckhand.actionNames" -}}
logs scale restart pause autoscale evict delete delete-now delete-workload resize freeze watch silence rollback make-permanent
{{- "" }} hold promote abort run suspend stop clear cordon drain expand
{{- end }}

{{/* Each action's switch as JSON, with those off that depend on something that is off. */}}
{{- define "deckhand.actions" -}}
{{- $on := dict -}}
{{- range include "deckhand.actionNames" . | splitList " " -}}
  {{- $_ := set $on . (get $.Values.actions . | default false) -}}
{{- end -}}
{{- /* Values from before there was a switch for abort leave it to promote. */ -}}
{{- if not (hasKey .Values.actions "abort") }}{{ $_ := set $on "abort" $on.promote }}{{ end -}}
{{- if not $on.delete }}{{ $_ := set $on "delete-now" false }}{{ end -}}
{{- if not (or .Values.allowImageRollback .Values.allowTemplateChanges) -}}
  {{- $_ := set $on "rollback" false }}{{ $_ := set $on "make-permanent" false -}}
{{- end -}}
{{- if .Values.integrations.jobs }}{{ if not .Values.runnableCronJobs }}{{ $_ := set $on "run" false }}{{ end }}{{ end -}}
{{- toJson $on -}}
{{- end }}

{{- define "deckhand.disabledActions" -}}
{{- $off := list -}}
{{- range $action, $on := include "deckhand.actions" . | fromJson -}}
  {{- if not $on }}{{ $off = append $off $action }}{{ end -}}
{{- end -}}
{{- join "," $off -}}
{{- end }}

{{/* The value of DECKHAND_INTEGRATIONS. Under "auto", a joined cluster that has yet to grant the default ones is not at fault. */}}
{{- define "deckhand.integrations" -}}
{{- $names := list -}}
{{- range $name, $on := .Values.integrations }}{{ if $on }}{{ $names = append $names $name }}{{ end }}{{ end -}}
{{- $others := without $names "flux" "helm" "jobs" "keda" "quotas" "rollouts" "services" "volumes" -}}
{{- if eq (sub (len $names) (len $others)) 8 }}{{ $names = prepend $others "auto" }}{{ end -}}
{{- join "," $names | default "none" -}}
{{- end }}

{{/* The next four print "true" or nothing. */}}
{{- define "deckhand.rollsBackRollouts" -}}
{{- if and .Values.actions.rollback .Values.allowImageRollback }}true{{ end -}}
{{- end }}

{{- define "deckhand.imageRollbackOnly" -}}
{{- if and .Values.actions.rollback .Values.allowImageRollback (not .Values.allowTemplateChanges) }}true{{ end -}}
{{- end }}

{{- define "deckhand.holdsFlux" -}}
{{- if and .Values.integrations.flux .Values.actions.hold }}true{{ end -}}
{{- end }}

{{/* Flux's labels and Helm's managedFields are patched on whatever object the bot changes. */}}
{{- define "deckhand.marksObjects" -}}
{{- if or (include "deckhand.holdsFlux" .) .Values.integrations.helm }}true{{ end -}}
{{- end }}
