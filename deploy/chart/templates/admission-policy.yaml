{{- include "deckhand.prepare" . -}}
{{- if .Values.admissionPolicy.enabled }}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- $name := include "deckhand.uniqueName" . }}
{{- $images := include "deckhand.imageRollbackOnly" . }}
{{- $anyTemplate := and $on.rollback (not $images) }}
{{- $resources := or $images (and (get $on "make-permanent") (not $anyTemplate)) }}

{{- /* The API server itself counts a DaemonSet's templates in this annotation. */}}
{{- $annotations := list "deprecated.daemonset.template.generation" }}
{{- if $images }}{{ $annotations = append $annotations "kubernetes.io/change-cause" }}{{ end }}
{{- $stamp := empty (or $on.restart $images) | ternary list (list "kubectl.kubernetes.io/restartedAt") }}

{{- include "deckhand.policyHead" (dict "root" . "name" $name "matches" (list
  (dict "group" "apps" "version" "v1" "resources" (list "deployments" "statefulsets" "daemonsets"))
  (dict "group" "autoscaling" "version" "v2" "resources" (list "horizontalpodautoscalers")))) }}
    - name: autoscaler
      expression: request.resource.group == "autoscaling"
    # The bot's own template says which release runs and which policy it obeys, so no rollback opens it.
    - name: itself
      expression: >-
        request.namespace == {{ quote .Release.Namespace }} &&
        request.resource.resource == "deployments" && request.name == {{ include "deckhand.name" . | quote }}
    - name: templateOpen
      expression: variables.autoscaler{{ if $anyTemplate }} || !variables.itself{{ end }}
    {{- range list "new" "old" }}
    - name: {{ . }}Pod
      expression: variables.{{ . }}.spec.template.spec
    {{- end }}
  validations:
    {{- include "deckhand.metadataRule" (dict "held" (include "deckhand.holdsFlux" .)) | nindent 4 }}
    - message: Deckhand may not point an autoscaler at another workload.
      expression: >-
        !variables.autoscaler || variables.new.spec.scaleTargetRef == variables.old.spec.scaleTargetRef
    {{- if not $on.autoscale }}
    - message: Deckhand may not change an autoscaler.
      expression: >-
        !variables.autoscaler || variables.new.spec == variables.old.spec
    {{- include "deckhand.annotationRule" (dict "root" . "path" "metadata.annotations" "unless" "!variables.autoscaler" "what" "this autoscaler's annotations") | nindent 4 }}
    {{- end }}
    - message: Deckhand may not change this part of a workload's spec.
      expression: >-
        variables.autoscaler ||
        {{- include "deckhand.only" (list "spec" ($on.pause | ternary (list "template" "paused") (list "template"))) | nindent 8 }}
    {{- include "deckhand.annotationRule" (dict "root" . "path" "metadata.annotations" "open" $annotations "unless" "variables.templateOpen" "what" "this workload's annotations") | nindent 4 }}
    {{- include "deckhand.annotationRule" (dict "root" . "path" "spec.template.metadata.annotations" "open" $stamp "unless" "variables.templateOpen" "what" "this pod template's annotations") | nindent 4 }}
    - message: Deckhand may not change this pod template's labels.
      expression: >-
        variables.templateOpen ||
        {{- include "deckhand.only" (list "spec.template.metadata" (list "annotations")) | nindent 8 }}
    {{- if $resources }}
    - message: Deckhand may change only the {{ if $images }}images and {{ end }}resources of containers in this pod template.
      expression: >-
        variables.templateOpen ||
        {{- include "deckhand.only" (list "spec.template.spec" (list "containers" "initContainers")) | nindent 8 }} &&
        ["containers", "initContainers"].all(field,
        [field in variables.newPod ? variables.newPod[field] : []].all(after,
        [field in variables.oldPod ? variables.oldPod[field] : []].all(before,
        after.map(c, c.name) == before.map(c, c.name) &&
        after.all(a, before.all(b, a.name != b.name ||
        {{- include "deckhand.sameUnless" (list "a" "b" (empty $images | ternary `k == "resources"` `k in ["resources", "image"]`)) | nindent 8 }})))))
    {{- else }}
    - message: Deckhand may not change this pod template.
      expression: >-
        variables.templateOpen || variables.newPod == variables.oldPod
    {{- end }}
    {{- if $images }}
    # The repository runs to the end of the last part of the path: a colon before that is a registry's port.
    - message: Deckhand may change only the tag or digest of an image, and not its own.
      expression: >-
        variables.templateOpen || ["containers", "initContainers"].all(field,
        !(field in variables.newPod && field in variables.oldPod) ||
        variables.newPod[field].map(c, variables.itself ? c.image : string(c.image).find("^([^@]*/)?[^@/:]*")) ==
        variables.oldPod[field].map(c, variables.itself ? c.image : string(c.image).find("^([^@]*/)?[^@/:]*")))
    {{- end }}
{{ include "deckhand.policyBinding" (dict "root" . "name" $name) }}
{{- end }}
