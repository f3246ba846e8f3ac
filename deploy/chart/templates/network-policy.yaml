{{- include "deckhand.prepare" . -}}
{{- if and .Values.networkPolicy.enabled (not .Values.join.enabled) -}}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "deckhand.labels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  {{- with .Values.networkPolicy.metricsFrom }}
  ingress:
    - ports:
        - {protocol: TCP, port: http}
      from:
        {{- toYaml . | nindent 8 }}
  {{- end }}
  egress:
    # By port alone: Slack has no fixed addresses, and the API server's differ between clusters.
    - ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
        # OpenShift's DNS pods listen here, and a policy sees the pod's port.
        - {protocol: UDP, port: 5353}
        - {protocol: TCP, port: 5353}
        - {protocol: TCP, port: 443}
        - {protocol: TCP, port: 6443}
    {{- with .Values.networkPolicy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
