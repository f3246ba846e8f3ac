# An install needs namespaces, slack.existingSecret, and one of channels, operators and policy.

# The namespaces that the bot may see and touch. Each must exist, and gets a Role.
# ["*"] gives a ClusterRole instead.
namespaces: []
# IDs of the channels in which full members of the workspace may use the bot.
channels: []
# IDs of the users and user groups who may use it in any channel that it was invited to.
operators: []

slack:
  # A Secret in the release's namespace, with the keys app-token (xapp-…) and bot-token (xoxb-…).
  existingSecret: ""
  # Empty means Slack's own.
  apiURL: ""
  # Scales the bot's budgets for Slack calls. Slack's real limits allow no more than the default, 1.
  rateMultiplier: null

# Grants, limits and approvals. The policy is mounted from a Secret, which the bot has no right to
# write, and edits take effect without a restart. Set one of inline and existingSecret.
policy:
  # The policy as YAML, or as text: --set-file policy.inline=policy.yaml
  inline: null
  existingSecret: ""
  # The key that holds the policy in the Secret.
  key: policy.yaml

# Lets the bot ask Kubernetes what a person may do. Turn it on if the policy asks for that check.
kubernetesCheck: false

# Switching an action off removes its buttons, and the verbs that no other action needs.
actions:
  logs: true
  scale: true
  restart: true
  pause: true
  autoscale: true
  evict: true
  # Delete a pod.
  delete: true
  # Delete a pod without waiting. Needs delete; RBAC cannot tell the two apart.
  delete-now: true
  # Delete workloads and autoscalers.
  delete-workload: false
  resize: true
  freeze: true
  # These two also need allowTemplateChanges.
  rollback: true
  make-permanent: true

# Turns on rollback and make-permanent, which write to pod templates.
#
# A rollback can restore any template, so with it the admission policy has to allow every template.
# Whoever steals the bot's service account token can then run any image, under any service account
# and with any Secret mounted, in the namespaces above. A workload's selector, strategy, labels,
# owners and finalizers stay closed, as does the template of the bot's own Deployment.
#
# With actions.rollback set to false, this opens only the resources of containers.
allowTemplateChanges: false

admissionPolicy:
  # RBAC cannot limit a patch to some fields. This ValidatingAdmissionPolicy holds the bot's account
  # to the restart stamp and spec.paused. Installing it takes cluster-wide rights. Without it, a
  # stolen token can change anything in a workload.
  enabled: true

# Stops all writes, and removes the verbs for them.
readOnly: false
# Shown on every card.
clusterName: ""
# For workspaces where another app has /scale. The Slack app's manifest must use the same prefix.
commandPrefix: ""
# The ID of a channel that gets a line for each write.
auditChannel: ""
# A Prometheus that has cAdvisor's metrics. With it, a resize shows CPU throttling before and after.
prometheusURL: ""
# Where the journal lives. Empty means the release's namespace. The bot can write every ConfigMap
# and Lease there, so keep that namespace for the bot alone.
stateNamespace: ""
# debug, info, warn or error.
logLevel: info
# Go durations, such as 10m. Empty leaves the bot's default.
timeouts:
  confirm: ""
  approval: ""
  follow: ""
# More environment variables, such as HTTPS_PROXY.
extraEnv: []

# No image is published. `make image` builds one and pushes it to your registry.
image:
  repository: deckhand
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# All replicas are active, and Slack gives each command to one of them.
replicas: 2

resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    cpu: "1"
    # GOMEMLIMIT follows this limit.
    memory: 192Mi

podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  seccompProfile:
    type: RuntimeDefault

# People need the bot most when the cluster is short of room, so consider a high priority.
priorityClassName: ""
podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}

podDisruptionBudget:
  enabled: true

networkPolicy:
  enabled: false
  # The peers that may read /metrics. Empty means none.
  metricsFrom: []
  # DNS, and TCP to ports 443 and 6443 (Slack and the API server), are allowed. Add rules here for
  # Prometheus, a proxy, or an API server on another port.
  extraEgress: []

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
