{{- include "deckhand.prepare" . -}}
{{- with and (not .Values.join.enabled) .Values.policy.inline -}}
# Not a ConfigMap: the bot writes those for its journal, and RBAC cannot leave one out.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "deckhand.policySecret" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "deckhand.labels" $ | nindent 4 }}
data:
  {{ quote $.Values.policy.key }}: {{ kindIs "string" . | ternary . (toYaml .) | b64enc }}
{{- end }}
