{{- include "deckhand.prepare" . -}}
{{- if and .Values.serviceMonitor.enabled (not .Values.join.enabled) -}}
apiVersion: v1
kind: Service
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  # A replica that has lost Slack is unready, and that is when its metrics matter.
  publishNotReadyAddresses: true
  selector:
    {{- include "deckhand.labels" . | nindent 4 }}
  ports:
    - name: http
      port: 8080
      targetPort: http
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "deckhand.labels" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      {{- with .Values.serviceMonitor.interval }}
      interval: {{ . }}
      {{- end }}
{{- end }}
