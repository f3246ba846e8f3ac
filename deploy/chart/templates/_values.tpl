{{/*
Every template starts with this. It brings .Values into one shape, however they were written, and then checks them.

Helm drops a value that is set to null, and "helm upgrade --reuse-values" brings none that a newer chart has added. So each
value that a template cannot do without has a fallback here.
*/}}
{{- define "deckhand.prepare" -}}
{{- $values := .Values -}}
{{- range list "join" "clusters" "slack" "policy" "integrations" "links" "timeouts" "image" "resources" "podSecurityContext" "podAnnotations" "podLabels"
  "serviceAccount" "nodeSelector" "podDisruptionBudget" "networkPolicy" "serviceMonitor" "prometheusRule" "alertmanager" -}}
  {{- $_ := set $values . (get $values . | default dict) -}}
{{- end -}}

{{- include "deckhand.fallBack" (list $values "argocdNamespace" "argocd") -}}
{{- include "deckhand.fallBack" (list $values "replicas" 2) -}}
{{- include "deckhand.fallBack" (list $values.policy "key" "policy.yaml") -}}
{{- include "deckhand.fallBack" (list $values.image "repository" "deckhand") -}}
{{- include "deckhand.fallBack" (list $values.image "pullPolicy" "IfNotPresent") -}}

{{- include "deckhand.asSwitches" (list $values "kubernetesCheck" "podMetrics" "allowImageRollback" "allowTemplateChanges" "readOnly") -}}
{{- if eq (toString $values.integrations.flux) "local" -}}
  {{- $_ := set $values.integrations "flux" true }}{{ $_ := set $values "fluxNamespaces" list -}}
{{- end -}}
{{- range list $values.actions $values.integrations }}{{ include "deckhand.asSwitches" (prepend (keys .) .) }}{{ end -}}
{{- range list "join" "admissionPolicy" "podDisruptionBudget" "networkPolicy" "serviceMonitor" "prometheusRule" -}}
  {{- include "deckhand.asSwitches" (list (get $values .) "enabled") -}}
{{- end -}}

{{- include "deckhand.asText" (list $values "clusterName" "commandPrefix" "stateNamespace" "argocdNamespace" "priorityClassName") -}}
{{- include "deckhand.asText" (list $values "prometheusTokenSecret" "prometheusTenant") -}}
{{- include "deckhand.asText" (list $values.alertmanager "tokenSecret" "tenant") -}}
{{- include "deckhand.asText" (list $values.slack "existingSecret") -}}
{{- include "deckhand.asText" (list $values.policy "existingSecret" "key") -}}
{{- include "deckhand.asText" (list $values.join "user" "group") -}}
{{- include "deckhand.asText" (list $values.image "tag") -}}
{{- range list $values.podAnnotations $values.podLabels $values.nodeSelector $values.serviceAccount.annotations
  $values.serviceMonitor.labels $values.prometheusRule.labels -}}
  {{- if . }}{{ include "deckhand.asText" (prepend (keys .) .) }}{{ end -}}
{{- end -}}
{{- range concat ($values.extraEnv | default list) ($values.tolerations | default list) -}}
  {{- if hasKey . "value" }}{{ include "deckhand.asText" (list . "value") }}{{ end -}}
{{- end -}}

{{- include "deckhand.asList" (list $values "namespaces" "channels" "sharedChannels" "operators" "nodeOperators" "fluxNamespaces" "applicationNamespaces" "scalableKinds" "viewKinds" "runnableCronJobs") -}}
{{- include "deckhand.asList" (list $values "argocdDestinations") -}}
{{- include "deckhand.asSwitches" (list $values.join "argocdOnly") -}}
{{- include "deckhand.asList" (list $values.admissionPolicy "ignoredAnnotationPrefixes") -}}
{{- range $name, $cluster := $values.clusters -}}
  {{- if kindIs "invalid" $cluster -}}
    {{- $_ := unset $values.clusters $name -}}
  {{- else -}}
    {{- include "deckhand.fallBack" (list $cluster "stateNamespace" ($values.stateNamespace | default "deckhand")) -}}
    {{- include "deckhand.asSwitches" (list $cluster "readOnly" "argocdOnly") -}}
    {{- include "deckhand.asText" (list $cluster "existingSecret" "context" "stateNamespace") -}}
    {{- include "deckhand.asList" (list $cluster "namespaces" "channels" "operators" "nodeOperators" "disabledActions" "argocdDestinations") -}}
  {{- end -}}
{{- end -}}
{{- $pullSecrets := list -}}
{{- range $values.imagePullSecrets -}}
  {{- $pullSecrets = append $pullSecrets (kindIs "map" . | ternary . (dict "name" .)) -}}
{{- end -}}
{{- $_ := set $values "imagePullSecrets" $pullSecrets -}}

{{- if eq (toString ($values.resources.limits).memory) "auto" -}}
  {{- $_ := set $values.resources.limits "memory" (include "deckhand.memoryLimit" $values) -}}
{{- end -}}

{{- include "deckhand.validate" . -}}
{{- end }}

{{/*
The limit that "auto" stands for, by the rule in docs/performance.md. Up to ten named namespaces of a cluster are watched in the
ordinary way, and above that their watches sleep.
*/}}
{{- define "deckhand.memoryLimit" -}}
{{- $kibibytes := mul 96 1024 -}}
{{- range prepend (values .clusters) . -}}
  {{- $namespaces := len (.namespaces | default list) -}}
  {{- $kibibytes = add $kibibytes (mul 4 1024) (max (mul (min $namespaces 10) 512) (mul $namespaces 128)) -}}
{{- end -}}
{{- max 192 (div (add $kibibytes 1023) 1024) -}}Mi
{{- end }}

{{/* Takes a map, a key and the value to give that key if it has none. */}}
{{- define "deckhand.fallBack" -}}
{{- $map := index . 0 }}{{ $key := index . 1 -}}
{{- if kindIs "invalid" (index $map $key) }}{{ $_ := set $map $key (index . 2) }}{{ end -}}
{{- end }}

{{/*
Takes the name of a value and the value, and prints it as it was typed. Once YAML has made a number of it, the text cannot be had
back: 7 may have been 007, 7.0 or 7e0. Helm gives such a number as a float64, and one from --set, which is as typed, as an int64.
*/}}
{{- define "deckhand.text" -}}
{{- $value := index . 1 -}}
{{- if kindIs "float64" $value -}}
  {{- fail (printf "%s was read as the number %s, which may not be what you typed. Put it in quotes, or give it with --set-string"
    (first .) (toJson $value)) -}}
{{- else if not (kindIs "invalid" $value) -}}
  {{- $value -}}
{{- end -}}
{{- end }}

{{/* Takes a map and keys, and makes booleans of the values that are in quotes. To a template, "false" is true. */}}
{{- define "deckhand.asSwitches" -}}
{{- $map := first . -}}
{{- range rest . }}{{ if kindIs "string" (index $map .) }}{{ $_ := set $map . (eq (index $map .) "true") }}{{ end }}{{ end -}}
{{- end }}

{{/* Takes a map and keys, and makes text of their values. */}}
{{- define "deckhand.asText" -}}
{{- $map := first . -}}
{{- range rest . }}{{ $_ := set $map . (include "deckhand.text" (list . (index $map .))) }}{{ end -}}
{{- end }}

{{/* Takes a map and keys, and makes a list of texts of their values. One item, or several with commas, need no brackets. */}}
{{- define "deckhand.asList" -}}
{{- $map := first . -}}
{{- range $key := rest . -}}
  {{- $given := index $map $key }}{{ $items := list -}}
  {{- range kindIs "slice" $given | ternary $given (list $given) -}}
    {{- $items = concat $items (regexSplit "[,\\s]+" (include "deckhand.text" (list $key .)) -1) -}}
  {{- end -}}
  {{- $_ := set $map $key (compact $items | uniq) -}}
{{- end -}}
{{- end }}
