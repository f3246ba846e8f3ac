{{/*
Takes the root, an add-on's namespace and its kinds. Prints "true" if the cluster is known to lack the namespace, where a Role would
fail the install.

Helm's lookup tells, and proves that it works by finding a namespace that has to exist. Argo CD renders without lookup, but passes on
the cluster's kinds, so there the add-on's kinds stand for its namespace. Plain "helm template" knows neither, and takes the values' word.
*/}}
{{- define "deckhand.lacksNamespace" -}}
{{- $root := index . 0 }}{{ $served := $root.Capabilities.APIVersions -}}
{{- if lookup "v1" "Namespace" "" (first $root.Values.namespaces | replace "*" "default") -}}
  {{- if not (lookup "v1" "Namespace" "" (index . 1)) }}true{{ end -}}
{{- else if $served.Has "apps/v1/Deployment" -}}
  {{- if not (regexMatch (printf "\"(%s)\"" (index . 2)) (toJson $served)) }}true{{ end -}}
{{- end -}}
{{- end }}

{{- define "deckhand.lacksFluxNamespace" -}}
{{- include "deckhand.lacksNamespace" (append . `(kustomize|helm)\.toolkit\.fluxcd\.io/\w+/(Kustomization|HelmRelease)`) -}}
{{- end }}

{{- define "deckhand.lacksApplicationNamespace" -}}
{{- include "deckhand.lacksNamespace" (append . `argoproj\.io/\w+/Application`) -}}
{{- end }}

{{- define "deckhand.lacksArgocdNamespace" -}}
{{- include "deckhand.lacksApplicationNamespace" (list . .Values.argocdNamespace) -}}
{{- end }}
