{{- include "deckhand.prepare" . -}}
{{- if .Values.admissionPolicy.enabled }}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- $uses := .Values.integrations }}
{{- $held := include "deckhand.holdsFlux" . }}
{{- $specAlone := list "metadata" "spec" }}

{{- if $uses.keda }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "keda" "group" "keda.sh" "resources" (list "scaledobjects") "held" $held
  "message" "Deckhand may not change this part of a ScaledObject."
  "annotations" ($on.scale | ternary (list "autoscaling.keda.sh/paused-replicas") list)
  "fields" (dict "" $specAlone "spec" ($on.autoscale | ternary (list "minReplicaCount" "maxReplicaCount") list))) }}
{{- end }}

{{- if $uses.rollouts }}
{{- $spec := concat (empty (or $on.pause $on.promote) | ternary list (list "paused")) ($on.restart | ternary (list "restartAt") list) }}
{{- $status := $on.promote | ternary (list "abort" "controllerPause" "currentStepIndex" "pauseConditions" "promoteFull") list }}
{{- $fields := dict "" (list "metadata" "spec" "status") "spec" $spec "status" $status }}
{{- $also := "" }}
{{- if include "deckhand.rollsBackRollouts" . }}
{{- $_ := set $fields "spec" (append $spec "template") }}
{{- $_ = set $fields "spec.template" (list "spec") }}
{{- $_ = set $fields "spec.template.spec" (list "containers" "initContainers") }}
{{- $also = include "deckhand.onlyTags" . | indent 8 | trim }}
{{- end }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "rollouts" "group" "argoproj.io" "resources" (list "rollouts" "rollouts/status") "held" $held
  "message" "Deckhand may not change this part of a Rollout."
  "fields" $fields "also" $also) }}
{{- end }}

{{- if $uses.jobs }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "cronjobs" "group" "batch" "resources" (list "cronjobs") "held" $held
  "message" "Deckhand may not change this part of a CronJob."
  "fields" (dict "" $specAlone "spec" ($on.suspend | ternary (list "suspend") list))) }}
{{- end }}

{{- if and $uses.jobs $on.stop }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "job-stops" "group" "batch" "resources" (list "jobs")
  "message" "Deckhand may change a Job only to stop it."
  "fields" (dict "" $specAlone "spec" (list "activeDeadlineSeconds"))
  "also" "variables.new.spec.?activeDeadlineSeconds.orValue(0) == 1") }}
{{- end }}

{{- /* A Job that has succeeded is the proof that its work is done: without it, whoever declares it would run it again. */}}
{{- if and $uses.jobs $on.clear }}
{{- $name := printf "%s.job-deletions" (include "deckhand.uniqueName" .) }}
{{ include "deckhand.policyHead" (dict "root" . "name" $name "matches" (list (dict "group" "batch" "operation" "DELETE" "resources" (list "jobs")))) }}
  validations:
    - message: Deckhand may delete only a Job that has failed.
      expression: >-
        variables.old.?status.?conditions.orValue([]).exists(c, c.type == "Failed" && c.status == "True")
{{ include "deckhand.policyBinding" (dict "root" . "name" $name) }}
{{- end }}

{{- /* A claim's volumeAttributesClassName can change too, and its annotations steer the storage driver. */}}
{{- if and $uses.volumes $on.expand }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "volumes" "group" "" "resources" (list "persistentvolumeclaims")
  "message" "Deckhand may change only the size that a claim asks for."
  "fields" (dict "" $specAlone "spec" (list "resources") "spec.resources" (list "requests") "spec.resources.requests" (list "storage"))) }}
{{- end }}

{{- if $uses.nodes }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "nodes" "group" "" "resources" (list "nodes")
  "message" "Deckhand may change only whether a node is schedulable."
  "fields" (dict "" $specAlone "spec" (list "unschedulable"))) }}
{{- end }}
{{- end }}
