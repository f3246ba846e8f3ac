{{- include "deckhand.prepare" . -}}
{{- $name := include "deckhand.uniqueName" . -}}
{{- if not (or .Values.join.user .Values.join.group) -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
  {{- /* A joined cluster takes the hub's values, and its account must not get the hub's cloud identity with them. */}}
  {{- if and .Values.serviceAccount.annotations (not .Values.join.enabled) }}
  annotations:
    {{- toYaml .Values.serviceAccount.annotations | nindent 4 }}
  {{- end }}
{{- end }}
{{- if not .Values.join.argocdOnly }}
{{- include "deckhand.grant" (dict "root" . "name" (printf "%s.journal" $name) "namespace" (include "deckhand.stateNamespace" .) "rules" "deckhand.journalRules") }}
{{- range toStrings .Values.namespaces }}
{{- include "deckhand.grant" (dict "root" $ "name" $name "namespace" (eq . "*" | ternary "" .) "rules" "deckhand.rules") }}
{{- end }}
{{- if .Values.integrations.flux }}
{{- range .Values.fluxNamespaces }}
{{- if not (include "deckhand.lacksFluxNamespace" (list $ .)) }}
{{- include "deckhand.grant" (dict "root" $ "name" (printf "%s.flux" $name) "namespace" . "rules" "deckhand.fluxRules") }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- if and .Values.integrations.argocd (not (include "deckhand.lacksArgocdNamespace" .)) }}
{{- include "deckhand.grant" (dict "root" . "name" (printf "%s.argocd" $name) "namespace" .Values.argocdNamespace "rules" "deckhand.argocdProjectRules") }}
{{- end }}
{{- if .Values.integrations.argocd }}
{{- range without .Values.applicationNamespaces .Values.argocdNamespace }}
{{- if not (include "deckhand.lacksApplicationNamespace" (list $ .)) }}
{{- include "deckhand.grant" (dict "root" $ "name" (printf "%s.argocd" $name) "namespace" . "rules" "deckhand.argocdRules") }}
{{- end }}
{{- end }}
{{- end }}
{{- if and .Values.integrations.nodes (not .Values.join.argocdOnly) }}
{{- include "deckhand.grant" (dict "root" . "name" (printf "%s.nodes" $name) "rules" "deckhand.nodeRules") }}
{{- end }}
