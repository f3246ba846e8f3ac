{{- include "deckhand.prepare" . -}}
{{- if and .Values.podDisruptionBudget.enabled (not .Values.join.enabled) -}}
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
