{{/*
The parts of the admission policies. Each rule lists what is open, so a field that a later version adds is closed.
A path such as "spec.template" names a map in the object, and one that is absent counts as empty.
*/}}

{{/* Takes two maps and CEL about the key k. Gives CEL for "they agree, both ways, on every key for which that is false". */}}
{{- define "deckhand.sameUnless" -}}
{{- $new := index . 0 }}{{ $old := index . 1 }}{{ $open := index . 2 -}}
{{ $new }}.all(k, {{ $open }} || (k in {{ $old }} && {{ $new }}[k] == {{ $old }}[k])) &&
{{ $old }}.all(k, {{ $open }} || k in {{ $new }})
{{- end }}

{{/* Takes a variable and a path. */}}
{{- define "deckhand.at" -}}
variables.{{ index . 0 }}{{ with index . 1 }}.?{{ replace "." ".?" . }}.orValue({}){{ end }}
{{- end }}

{{/* Takes a path and a list of keys. Gives CEL for "only these keys differ there". */}}
{{- define "deckhand.only" -}}
{{- $new := include "deckhand.at" (list "new" (first .)) }}{{ $old := include "deckhand.at" (list "old" (first .)) -}}
{{- with last . -}}
  {{ include "deckhand.sameUnless" (list $new $old (printf "k in %s" (toJson .))) }}
{{- else -}}
  {{ $new }} == {{ $old }}
{{- end -}}
{{- end }}

{{/*
CEL for "the containers of a custom resource's template differ only in the tags or digests of their images". The repository runs to
the end of the last part of the path: a colon before that is a registry's port.
*/}}
{{- define "deckhand.onlyTags" -}}
variables.new.?spec.?template.?spec.hasValue() == variables.old.?spec.?template.?spec.hasValue() &&
variables.new.?spec.?template.hasValue() == variables.old.?spec.?template.hasValue()
{{- range list "containers" "initContainers" }} &&
[variables.new.?spec.?template.?spec.?{{ . }}.orValue([])].all(after,
[variables.old.?spec.?template.?spec.?{{ . }}.orValue([])].all(before, after == before ||
after.map(c, c.name) == before.map(c, c.name) &&
after.map(c, string(c.image).find("^([^@]*/)?[^@/:]*")) == before.map(c, string(c.image).find("^([^@]*/)?[^@/:]*")) &&
after.all(a, before.all(b, a.name != b.name ||
{{ include "deckhand.sameUnless" (list "a" "b" `k == "image"`) }}))))
{{- end }}
{{- end }}

{{/*
A validation for the annotations at .path: only the .open ones differ, unless the CEL in .unless holds. The message names the
others, because most often a mutating webhook has set them.
*/}}
{{- define "deckhand.annotationRule" -}}
{{- $new := include "deckhand.at" (list "new" .path) }}{{ $old := include "deckhand.at" (list "old" .path) -}}
{{- $open := printf "k in %s" (toJson (.open | default list)) -}}
{{- /* GKE Autopilot rewrites its own during every write. They are not a default in values.yaml, which a user's list would replace. */ -}}
{{- range prepend .root.Values.admissionPolicy.ignoredAnnotationPrefixes "autopilot.gke.io/" | uniq }}{{ $open = printf "%s || k.startsWith(%s)" $open (toJson .) }}{{ end -}}
- message: Deckhand may not change {{ .what }}.
  messageExpression: >-
    "Deckhand may not change {{ .what }}: " +
    ({{ $new }}.filter(k, !(k in {{ $old }}) || {{ $new }}[k] != {{ $old }}[k]) +
    {{ $old }}.filter(k, !(k in {{ $new }}))).filter(k, !({{ $open }})).map(k, string(k)).join(", ") +
    ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
  expression: >-
    {{- with .unless }}
    {{ . }} ||
    {{- end }}
    {{- include "deckhand.sameUnless" (list $new $old $open) | nindent 4 }}
{{- end }}

{{/* A validation for an object's metadata, less its annotations. With .held, the labels that hold Flux off are open. */}}
{{- define "deckhand.metadataRule" -}}
{{- $labels := empty .held | ternary list (list "kustomize.toolkit.fluxcd.io/reconcile" "helm.toolkit.fluxcd.io/driftDetection") -}}
- message: Deckhand may not change an object's labels, owners or finalizers.
  expression: >-
    {{- include "deckhand.only" (list "metadata" (list "labels" "annotations" "managedFields" "generation" "resourceVersion")) | nindent 4 }} &&
    {{- include "deckhand.only" (list "metadata.labels" $labels) | nindent 4 }}
{{- end }}

{{/* A policy, up to its list of variables. Each of .matches has a group and resources, and by default means their updates. */}}
{{- define "deckhand.policyHead" -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ .name }}
  labels:
    {{- include "deckhand.labels" .root | nindent 4 }}
spec:
  failurePolicy: Fail
  {{- with .paramKind }}
  paramKind: {{ toJson . }}
  {{- end }}
  matchConstraints:
    resourceRules:
      {{- range .matches }}
      - apiGroups: [{{ quote .group }}]
        apiVersions: [{{ .version | default "*" | quote }}]
        operations: [{{ .operation | default "UPDATE" }}]
        resources: {{ toJson .resources }}
      {{- end }}
  matchConditions:
    - name: by-the-bot
      expression: >-
        {{ include "deckhand.isTheBot" .root }}
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: {{ .old | default "dyn(oldObject)" }}
{{- end }}

{{/* Puts the policy .name in force. A .binding gives the binding a name of its own. */}}
{{- define "deckhand.policyBinding" -}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ .binding | default .name }}
  labels:
    {{- include "deckhand.labels" .root | nindent 4 }}
spec:
  policyName: {{ .name }}
  validationActions: [Deny]
{{- end }}

{{/*
A whole policy for one integration. .fields maps each path to the keys that are open there, and must hold every path that it
opens on the way down. .annotations are open too. .message says what is left, and .also is more CEL that must hold.
*/}}
{{- define "deckhand.fieldPolicy" }}
{{- $name := printf "%s.%s" (include "deckhand.uniqueName" .root) .integration }}
{{ include "deckhand.policyHead" (dict "root" .root "name" $name "matches" (list (pick . "group" "resources"))) }}
  validations:
    {{- include "deckhand.metadataRule" . | nindent 4 }}
    {{- include "deckhand.annotationRule" (dict "root" .root "path" "metadata.annotations" "open" .annotations "what" "this object's annotations") | nindent 4 }}
    - message: {{ .message }}
      expression: >-
        {{- range $path, $open := .fields }}
        {{- include "deckhand.only" (list $path $open) | nindent 8 }} &&
        {{- end }}
        {{ .also | default "true" }}
{{ include "deckhand.policyBinding" (dict "root" .root "name" $name) }}
{{- end }}
