{{- include "deckhand.prepare" . -}}
{{- if .Values.podDisruptionBudget.enabled -}}
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  # An outage at Slack makes every replica unready, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "deckhand.labels" . | nindent 6 }}
{{- end }}
