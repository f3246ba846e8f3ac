{{- include "deckhand.prepare" . -}}
{{- if and .Values.prometheusRule.enabled (not .Values.join.enabled) -}}
{{- $bot := printf "namespace=%q, pod=~%q" .Release.Namespace (printf "%s-[a-z0-9]+-[a-z0-9]+" (include "deckhand.name" .)) -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    - name: {{ include "deckhand.uniqueName" . }}
      rules:
        - alert: DeckhandDisconnected
          expr: absent(deckhand_slack_connected{ {{- $bot -}} } == 1)
          for: 2m
          labels:
            severity: critical
          annotations:
            summary: No Deckhand replica is connected to Slack.
            description: Commands get no answer. Read the bot's logs, and run deckhand doctor.
        - alert: DeckhandRevertOverdue
          expr: max(deckhand_reverts_overdue{ {{- $bot -}} }) > 0
          for: 5m
          labels:
            severity: critical
          annotations:
            summary: A temporary change is still in force after its deadline.
            description: /kube active lists it, and its card says why the revert fails.
        {{- if .Values.clusters }}
        - alert: DeckhandClusterUnreachable
          expr: max by (cluster) (deckhand_cluster_reachable{ {{- $bot -}} }) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No Deckhand replica can reach the cluster {{ "{{ $labels.cluster }}" }}.
            description: Nothing there can be changed or put back. Its token may have expired; deckhand doctor gives the cause.
        - alert: DeckhandCredentialsExpiring
          expr: max by (cluster) (deckhand_cluster_credentials_expiring{ {{- $bot -}} }) == 1
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Deckhand's token for the cluster {{ "{{ $labels.cluster }}" }} is about to end.
            description: After that, nothing there is changed or put back. deckhand doctor gives the time, and deckhand kubeconfig a new one.
        {{- end }}
        - alert: DeckhandPolicyInvalid
          expr: min(deckhand_policy_valid{ {{- $bot -}} }) == 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: Deckhand cannot read its policy file.
            description: It keeps the last good policy only until it restarts. Run deckhand policy check on the file.
        - alert: DeckhandSlowAcks
          expr: histogram_quantile(0.99, sum by (le) (rate(deckhand_ack_seconds_bucket{ {{- $bot -}} }[10m]))) > 1
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: Deckhand takes over a second to acknowledge Slack.
            description: Slack gives up after three. Check whether the bot is short of CPU.
        - alert: DeckhandActionsFailing
          expr: sum by (action) (increase(deckhand_actions_total{ {{- $bot }}, outcome="failed"}[15m])) > 2
          labels:
            severity: warning
          annotations:
            summary: Deckhand's {{ "{{ $labels.action }}" }} action keeps failing.
            description: /kube history links to the cards, which give the cause.
{{- end }}
