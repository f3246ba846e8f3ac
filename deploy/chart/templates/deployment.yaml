{{- include "deckhand.prepare" . -}}
{{- if not .Values.join.enabled -}}
{{- $policySecret := include "deckhand.policySecret" . -}}
{{- $settings := dict
  "SLACK_APP_TOKEN_FILE" "/etc/deckhand/slack/app-token"
  "SLACK_BOT_TOKEN_FILE" "/etc/deckhand/slack/bot-token"
  "SLACK_API_URL" .Values.slack.apiURL
  "DECKHAND_SLACK_RATE_MULTIPLIER" .Values.slack.rateMultiplier
  "DECKHAND_NAMESPACES" (join "," .Values.namespaces)
  "DECKHAND_CHANNELS" (join "," .Values.channels)
  "DECKHAND_OPERATORS" (join "," .Values.operators)
  "DECKHAND_POLICY" (empty $policySecret | ternary "" "/etc/deckhand/policy/policy.yaml")
  "DECKHAND_DISABLED_ACTIONS" (include "deckhand.disabledActions" .)
  "DECKHAND_INTEGRATIONS" (include "deckhand.integrations" .)
  "DECKHAND_ARGOCD_NAMESPACE" (empty .Values.integrations.argocd | ternary "" .Values.argocdNamespace)
  "DECKHAND_ARGOCD_DESTINATIONS" (join "," .Values.argocdDestinations)
  "DECKHAND_RUNNABLE_CRONJOBS" (join "," .Values.runnableCronJobs)
  "DECKHAND_SCALABLE_KINDS" (join "," .Values.scalableKinds)
  "DECKHAND_VIEW_KINDS" (join "," .Values.viewKinds)
  "DECKHAND_NODE_OPERATORS" (join "," .Values.nodeOperators)
  "DECKHAND_IMAGE_ROLLBACK_ONLY" (include "deckhand.imageRollbackOnly" .)
  "DECKHAND_READ_ONLY" .Values.readOnly
  "DECKHAND_STATE_NAMESPACE" (include "deckhand.stateNamespace" .)
  "DECKHAND_CLUSTER_NAME" .Values.clusterName
  "DECKHAND_CLUSTERS" (empty .Values.clusters | ternary "" "/etc/deckhand/fleet/clusters.yaml")
  "DECKHAND_COMMAND_PREFIX" .Values.commandPrefix
  "DECKHAND_SHARED_CHANNELS" (join "," .Values.sharedChannels)
  "DECKHAND_AUDIT_CHANNEL" .Values.auditChannel
  "DECKHAND_PROMETHEUS_URL" .Values.prometheusURL
  "DECKHAND_PROMETHEUS_TOKEN_FILE" (empty .Values.prometheusTokenSecret | ternary "" "/etc/deckhand/prometheus/token")
  "DECKHAND_PROMETHEUS_TENANT" .Values.prometheusTenant
  "DECKHAND_PROMETHEUS_CLUSTER_LABEL" .Values.prometheusClusterLabel
  "DECKHAND_ALERTMANAGER_URL" .Values.alertmanager.url
  "DECKHAND_ALERTMANAGER_TOKEN_FILE" (empty .Values.alertmanager.tokenSecret | ternary "" "/etc/deckhand/alertmanager/token")
  "DECKHAND_ALERTMANAGER_TENANT" .Values.alertmanager.tenant
  "DECKHAND_ALERTMANAGER_CLUSTER_LABEL" .Values.alertmanager.clusterLabel
  "DECKHAND_DASHBOARD_URL" .Values.links.dashboard
  "DECKHAND_LOGS_URL" .Values.links.logs
  "DECKHAND_RUNBOOK_URL" .Values.links.runbook
  "DECKHAND_CONFIRM_TIMEOUT" .Values.timeouts.confirm
  "DECKHAND_APPROVAL_TIMEOUT" .Values.timeouts.approval
  "DECKHAND_FOLLOW_TIMEOUT" .Values.timeouts.follow
  "DECKHAND_LOG_LEVEL" .Values.logLevel
  "DECKHAND_LISTEN" ":8080"
-}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "deckhand.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  # Slack drops commands while no replica is connected, so a new one connects before an old one leaves.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      {{- include "deckhand.labels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "deckhand.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- $annotations := deepCopy .Values.podAnnotations }}
      {{- if .Values.clusters }}
      {{- /* The list of clusters is read at start, so a new one takes new pods. */}}
      {{- $_ := set $annotations "checksum/clusters" (include "deckhand.clustersFile" . | sha256sum) }}
      {{- end }}
      {{- with $annotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "deckhand.name" . }}
      # A Service named deckhand would add DECKHAND_ variables that are not settings.
      enableServiceLinks: false
      securityContext:
        {{- toYaml .Values.podSecurityContext | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              {{- include "deckhand.labels" . | nindent 14 }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      containers:
        - name: deckhand
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env:
            {{- range $name, $value := $settings }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- with (.Values.resources.limits).memory | default "" | toString }}
            - name: GOMEMLIMIT
              {{- if regexMatch "^[0-9.]+[MG]i$" . }}
              # Four fifths of the limit: the rest is for memory that Go does not count.
              value: {{ mulf (regexFind "^[0-9.]+" .) (hasSuffix "Gi" . | ternary 1024 1) 0.8 | int }}MiB
              {{- else }}
              valueFrom:
                resourceFieldRef:
                  resource: limits.memory
              {{- end }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: slack
              mountPath: /etc/deckhand/slack
              readOnly: true
            {{- if $policySecret }}
            # A whole directory: a file mounted by subPath would never be updated.
            - name: policy
              mountPath: /etc/deckhand/policy
              readOnly: true
            {{- end }}
            {{- if .Values.alertmanager.tokenSecret }}
            - name: alertmanager
              mountPath: /etc/deckhand/alertmanager
              readOnly: true
            {{- end }}
            {{- if .Values.prometheusTokenSecret }}
            - name: prometheus
              mountPath: /etc/deckhand/prometheus
              readOnly: true
            {{- end }}
            {{- if .Values.clusters }}
            - name: fleet
              mountPath: /etc/deckhand/fleet
              readOnly: true
            {{- end }}
            {{- range $name, $_ := .Values.clusters }}
            - name: cluster-{{ $name }}
              mountPath: /etc/deckhand/clusters/{{ $name }}
              readOnly: true
            {{- end }}
            {{- with .Values.extraVolumeMounts }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
      volumes:
        - name: slack
          secret:
            secretName: {{ quote .Values.slack.existingSecret }}
            items:
              - {key: app-token, path: app-token}
              - {key: bot-token, path: bot-token}
        {{- if $policySecret }}
        - name: policy
          secret:
            secretName: {{ quote $policySecret }}
            items:
              - {key: {{ quote .Values.policy.key }}, path: policy.yaml}
        {{- end }}
        {{- with .Values.alertmanager.tokenSecret }}
        - name: alertmanager
          secret:
            secretName: {{ quote . }}
            # Only alerts and silences need it, so a missing token must not keep the bot from starting.
            optional: true
            items:
              - {key: token, path: token}
        {{- end }}
        {{- with .Values.prometheusTokenSecret }}
        - name: prometheus
          secret:
            secretName: {{ quote . }}
            # Cards do without Prometheus, so a missing token must not keep the bot from starting.
            optional: true
            items:
              - {key: token, path: token}
        {{- end }}
        {{- if .Values.clusters }}
        {{- include "deckhand.clusterVolumes" . | nindent 8 }}
        {{- end }}
        {{- with .Values.extraVolumes }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
