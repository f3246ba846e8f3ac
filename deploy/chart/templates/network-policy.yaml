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
    {{- $identity := .Values.networkPolicy.cloudIdentity }}
    {{- if hasKey (.Values.serviceAccount.annotations | default dict) "iam.gke.io/gcp-service-account" }}{{ $identity = $identity | default "gke" }}{{ end }}
    {{- if eq (toString $identity) "gke" }}
    # GKE's metadata server, with Dataplane V2 and without.
    - to: [{ipBlock: {cidr: 169.254.169.254/32}}]
      ports: [{protocol: TCP, port: 80}]
    - to: [{ipBlock: {cidr: 169.254.169.252/32}}]
      ports: [{protocol: TCP, port: 988}]
    {{- else if eq (toString $identity) "eks" }}
    # The agent of EKS Pod Identity.
    - to: [{ipBlock: {cidr: 169.254.170.23/32}}, {ipBlock: {cidr: "fd00:ec2::23/128"}}]
      ports: [{protocol: TCP, port: 80}]
    {{- end }}
    {{- with .Values.networkPolicy.extraEgress }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
