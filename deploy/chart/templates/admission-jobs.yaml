{{- /*
Keeps "create jobs" from meaning "run any image". CEL can look nothing up, so a CronJob reaches a policy only as the parameter of a
binding that names it. The first policy makes the bot's Job claim one of the listed CronJobs. For each of those, a binding of the
second compares the Job with that CronJob, and refuses it if there is none.
*/ -}}
{{- include "deckhand.prepare" . -}}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- if and .Values.admissionPolicy.enabled .Values.integrations.jobs $on.run }}
{{- $label := "deckhand.dev/cronjob" }}
{{- $creation := list (dict "group" "batch" "operation" "CREATE" "resources" (list "jobs")) }}

{{- $name := printf "%s.jobs" (include "deckhand.uniqueName" .) }}
{{- include "deckhand.policyHead" (dict "root" . "name" $name "matches" $creation) }}
  validations:
    - message: Deckhand may run only the CronJobs that the chart value runnableCronJobs names.
      expression: >-
        variables.new.metadata.?labels[?{{ quote $label }}].orValue("") in {{ toJson .Values.runnableCronJobs }}
{{ include "deckhand.policyBinding" (dict "root" . "name" $name) }}

{{- $name = printf "%s.job-copies" (include "deckhand.uniqueName" .) }}
{{ include "deckhand.policyHead" (dict "root" . "name" $name "matches" $creation
  "paramKind" (dict "apiVersion" "batch/v1" "kind" "CronJob") "old" "dyn(params).spec.jobTemplate") }}
    # What the API server fills in where a CronJob says nothing.
    - name: defaults
      expression: >-
        {"completions": dyn([1]), "parallelism": dyn([1]), "completionMode": dyn(["NonIndexed"]), "suspend": dyn([false]),
        "manualSelector": dyn([false]), "podReplacementPolicy": dyn(["TerminatingOrFailed", "Failed"]),
        "backoffLimit": dyn([has(variables.old.spec.backoffLimitPerIndex) ? 2147483647 : 6])}
  validations:
    - message: Deckhand may create only a Job that its CronJob owns.
      expression: >-
        variables.new.metadata.?ownerReferences.orValue([]).map(owner, owner.uid) == [dyn(params).metadata.uid] &&
        !has(variables.new.metadata.finalizers)
    - message: Deckhand may create only a Job with its CronJob's labels.
      expression: >-
        {{- include "deckhand.only" (list "metadata.labels" (list $label)) | nindent 8 }}
    {{- include "deckhand.annotationRule" (dict "root" . "path" "metadata.annotations" "open" (list "cronjob.kubernetes.io/instantiate") "what" "a Job's annotations") | nindent 4 }}
    {{- include "deckhand.annotationRule" (dict "root" . "path" "spec.template.metadata.annotations" "what" "the annotations of a Job's pods") | nindent 4 }}
    # The API server makes the selector and these four labels, and refuses any others of their names.
    - message: Deckhand may create only a Job with its CronJob's spec.
      expression: >-
        {{- include "deckhand.sameUnless" (list "variables.new.spec" "variables.old.spec"
          `k in ["template", "selector"] || (!(k in variables.old.spec) && k in variables.defaults && variables.new.spec[k] in variables.defaults[k])`) | nindent 8 }} &&
        {{- include "deckhand.only" (list "spec.template" (list "metadata")) | nindent 8 }} &&
        {{- include "deckhand.only" (list "spec.template.metadata" (list "labels" "annotations")) | nindent 8 }} &&
        {{- include "deckhand.only" (list "spec.template.metadata.labels"
          (list "job-name" "controller-uid" "batch.kubernetes.io/job-name" "batch.kubernetes.io/controller-uid")) | nindent 8 }}
{{- range .Values.runnableCronJobs }}
{{ include "deckhand.policyBinding" (dict "root" $ "name" $name "binding" (printf "%s.%s" $name .)) }}
  paramRef:
    name: {{ quote . }}
    parameterNotFoundAction: Deny
  # A missing parameter refuses everyone whom the binding matches, and not only the bot.
  matchResources:
    objectSelector:
      matchLabels:
        {{ $label }}: {{ quote . }}
{{- end }}
{{- end }}
