{{/* CEL for "these two maps agree, both ways, on every key but those listed". A field that a later Kubernetes adds is thus closed too. */}}
{{- define "deckhand.sameExcept" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $open := index . 2 | toJson -}}
{{ $new }}.all(k, k in {{ $open }} || (k in {{ $old }} && {{ $new }}[k] == {{ $old }}[k])) &&
{{ $old }}.all(k, k in {{ $open }} || k in {{ $new }})
{{- end }}

{{- if .Values.admissionPolicy.enabled }}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- $name := include "deckhand.uniqueName" . }}
{{- $hint := .Values.allowTemplateChanges | ternary "" " Rollback and Make permanent need the chart value allowTemplateChanges." }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "deckhand.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [autoscaling]
        apiVersions: [v2]
        operations: [UPDATE]
        resources: [horizontalpodautoscalers]
  matchConditions:
    - name: by-the-bot
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "deckhand.name" . }}"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
    - name: autoscaler
      expression: request.resource.group == "autoscaling"
    {{- if $on.rollback }}
    # A rollback may restore any template. The bot's own says which policy it obeys, and stays closed.
    - name: templateHeld
      expression: >-
        !variables.autoscaler && request.namespace == {{ quote .Release.Namespace }} &&
        request.resource.resource == "deployments" && request.name == {{ include "deckhand.name" . | quote }}
    {{- else }}
    - name: templateHeld
      expression: "!variables.autoscaler"
    {{- end }}
    {{- range list "new" "old" }}
    - name: {{ . }}Annotations
      expression: "has(variables.{{ . }}.metadata.annotations) ? variables.{{ . }}.metadata.annotations : {}"
    - name: {{ . }}Pod
      expression: variables.{{ . }}.spec.template.spec
    - name: {{ . }}PodMeta
      expression: variables.{{ . }}.spec.template.metadata
    - name: {{ . }}PodAnnotations
      expression: "has(variables.{{ . }}PodMeta.annotations) ? variables.{{ . }}PodMeta.annotations : {}"
    {{- end }}
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        ["labels", "ownerReferences", "finalizers"].all(k, k in variables.new.metadata
        ? k in variables.old.metadata && variables.new.metadata[k] == variables.old.metadata[k]
        : !(k in variables.old.metadata))
    - message: Deckhand may not point an autoscaler at another workload.
      expression: >-
        !variables.autoscaler || variables.new.spec.scaleTargetRef == variables.old.spec.scaleTargetRef
    - message: Deckhand may not change this part of a workload's spec.
      expression: >-
        variables.autoscaler ||
        {{- include "deckhand.sameExcept" (list "variables.new.spec" "variables.old.spec" ($on.pause | ternary (list "template" "paused") (list "template"))) | nindent 8 }}
    # The API server itself counts a DaemonSet's templates in this annotation.
    - message: Deckhand may not change this workload's annotations.{{ $hint }}
      expression: >-
        !variables.templateHeld ||
        {{- include "deckhand.sameExcept" (list "variables.newAnnotations" "variables.oldAnnotations" (list "deprecated.daemonset.template.generation")) | nindent 8 }}
    - message: Deckhand may not change this pod template's labels or annotations.{{ $hint }}
      expression: >-
        !variables.templateHeld ||
        {{- include "deckhand.sameExcept" (list "variables.newPodMeta" "variables.oldPodMeta" (list "annotations")) | nindent 8 }} &&
        {{- include "deckhand.sameExcept" (list "variables.newPodAnnotations" "variables.oldPodAnnotations" ($on.restart | ternary (list "kubectl.kubernetes.io/restartedAt") list)) | nindent 8 }}
    {{- if and (get $on "make-permanent") (not $on.rollback) }}
    - message: Deckhand may change only the resources of containers in this pod template.
      expression: >-
        !variables.templateHeld ||
        {{- include "deckhand.sameExcept" (list "variables.newPod" "variables.oldPod" (list "containers" "initContainers")) | nindent 8 }} &&
        ["containers", "initContainers"].all(field,
        [field in variables.newPod ? variables.newPod[field] : []].all(after,
        [field in variables.oldPod ? variables.oldPod[field] : []].all(before,
        after.map(c, c.name) == before.map(c, c.name) &&
        after.all(a, before.all(b, a.name != b.name ||
        {{- include "deckhand.sameExcept" (list "a" "b" (list "resources")) | nindent 8 }})))))
    {{- else }}
    - message: Deckhand may not change this pod template.{{ $hint }}
      expression: >-
        !variables.templateHeld || variables.newPod == variables.oldPod
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "deckhand.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
