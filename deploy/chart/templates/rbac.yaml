{{- $name := include "deckhand.uniqueName" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
{{- include "deckhand.grant" (dict "root" . "name" (printf "%s.journal" $name) "namespace" (include "deckhand.stateNamespace" .) "rules" "deckhand.journalRules") }}
{{- range toStrings .Values.namespaces }}
{{- include "deckhand.grant" (dict "root" $ "name" $name "namespace" (eq . "*" | ternary "" .) "rules" "deckhand.rules") }}
{{- end }}
