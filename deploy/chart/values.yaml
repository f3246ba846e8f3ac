# An install needs namespaces, slack.existingSecret, and one of channels, operators and policy.

# The namespaces that the bot may see and touch. Each must exist, and gets a Role.
# ["*"] gives a ClusterRole instead.
namespaces: []
# IDs of the channels in which full members of the workspace may use the bot.
channels: []
# IDs of the users and user groups who may use it in any channel that it was invited to.
operators: []

# The other clusters that this bot serves, by name; see docs/clusters.md. Give clusterName too.
clusters: {}
#  prod-eu:
#    namespaces: [shop]
#    # And operators; or neither, with a policy.
#    channels: [C012AB3CD]
#    # Who may work on its nodes. This file's own nodeOperators may not.
#    nodeOperators: []
#    # The namespace that the cluster joined in. The default is this file's stateNamespace, or else deckhand.
#    stateNamespace: deckhand
#    # The Secret that "deckhand kubeconfig" printed. The default is cluster-NAME.
#    existingSecret: cluster-prod-eu
#    # In place of the Secret's token, a token of this pod's, for this audience, renewed each hour.
#    tokenAudience: ""
#    # The default is this file's readOnly.
#    readOnly: true
#    # Off there, besides the actions that this file switches off.
#    disabledActions: [delete]
#    # Also: context, prometheusURL, alertmanagerURL, argocdDestinations.
#  management:
#    # For a cluster in which the bot only holds Argo CD off the others. It needs only its Secret.
#    argocdOnly: true

# For a cluster that a bot elsewhere serves. Installs only the account, the roles and the admission
# policy, for namespaces and the switches below.
join:
  enabled: false
  # Who the hub is here, if not this chart's service account: its username, or a group that only it
  # is in, where the username varies. The roles and the admission policy both follow this.
  user: ""
  group: ""
  # Grant only the rights on Argo CD's Applications and projects, for a cluster that runs Argo CD for others.
  argocdOnly: false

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
  # Grow a PersistentVolumeClaim, which cannot be undone. Needs integrations.volumes.
  expand: false
  freeze: true
  watch: true
  # Needs alertmanager.url.
  silence: true
  # These two also need allowImageRollback or allowTemplateChanges.
  rollback: true
  make-permanent: true
  # The rest do nothing while their integration is off.
  # flux, argocd or keda: hold them off, and release them.
  hold: true
  # rollouts: promote and retry; abort, which needs promote.
  promote: true
  abort: true
  # jobs. To run a CronJob, also name it in runnableCronJobs.
  run: true
  suspend: true
  # End a Job that hangs, and delete one that has failed. Neither can be undone.
  stop: false
  clear: false
  # nodes. A drain needs cordon and evict too.
  cordon: true
  drain: true

# Each adds rights, and rules in the admission policy that keep the bot to the fields named here.
# Those that stay inside the namespaces above are on. The cluster need not have their add-ons.
integrations:
  # Read Kustomizations and HelmReleases. Set the two labels that tell Flux to leave an object alone,
  # and suspend a HelmRelease that retries a failed upgrade.
  # local keeps to the namespaces above. true also reads in fluxNamespaces.
  flux: local
  # Read the Applications in argocdNamespace and applicationNamespaces, and their projects. Hold one off by
  # a deny window, or by switching its automatic sync off.
  argocd: false
  # Read ScaledObjects, and set their bounds and paused-replicas.
  keda: true
  # Read Argo Rollouts, and scale, restart, pause, promote, abort and retry them.
  rollouts: true
  # Edit managedFields, so that a change does not make Helm's next upgrade fail.
  helm: true
  # Read Jobs and CronJobs, and set a CronJob's suspend.
  jobs: true
  # Read nodes, and set unschedulable. This takes a ClusterRole.
  nodes: false
  # Read ResourceQuotas and LimitRanges.
  quotas: true
  # Read Services and their EndpointSlices.
  services: true
  # Read PersistentVolumeClaims.
  volumes: true
# Where Kustomizations and HelmReleases live, besides the bot's namespaces, for integrations.flux=true.
# A cluster that lacks one of these namespaces, or Argo CD's, gets no Role there.
fluxNamespaces: [flux-system]
argocdNamespace: argocd
# Where else Applications live, as in Argo CD's own setting application.namespaces, for integrations.argocd.
applicationNamespaces: []
# What an Application's destination calls this cluster, if that is not in-cluster or clusterName.
argocdDestinations: []
# Names of the CronJobs that the bot may run, in any of its namespaces. The admission policy lets it
# create only a copy of their own Job, and can look a CronJob up only by a name that it is given.
runnableCronJobs: []
# IDs of the users and user groups who may work on nodes. With a policy, use its key nodes instead.
nodeOperators: []
# More kinds to list and scale, as PLURAL.GROUP: clusters.postgresql.cnpg.io. Each needs a scale subresource.
scalableKinds: []
# More kinds whose conditions "why" reads, as PLURAL.GROUP: certificates.cert-manager.io. The bot's
# token can then read those objects whole, so list none that holds secrets.
viewKinds: []
# Read what pods use from the metrics API. actions.resize gives this right too, unless readOnly is set.
podMetrics: false

# Turns on rollback and make-permanent, and opens this much of a pod template: an image's tag or
# digest within the same repository, and containers' resources. Where an old revision differs in
# more, the bot offers to roll back the image alone.
#
# Whoever steals the bot's service account token can then run any tag of the images in use.
allowImageRollback: false

# Lets a rollback restore the whole of any template, so the admission policy has to allow every template.
# Whoever steals the bot's service account token can then run any image, under any service account
# and with any Secret mounted, in the namespaces above. A workload's selector, strategy, labels,
# owners and finalizers stay closed, as does the template of the bot's own Deployment.
#
# With actions.rollback set to false, this opens only the resources of containers.
allowTemplateChanges: false

admissionPolicy:
  # RBAC cannot limit a patch to some fields. This ValidatingAdmissionPolicy holds the bot's account
  # to the fields that its actions set. Installing it takes cluster-wide rights. Without it, a
  # stolen token can change anything in an object that the bot may patch, and nothing stops an
  # uninstall while a timed change or a hold is in force.
  enabled: true
  # The policy sees a write after mutating webhooks have edited it. List the annotations that yours
  # set, such as [policies.kyverno.io/]. The bot's token can then set those too, so never list one
  # that injects a sidecar or a secret. GKE Autopilot's are always ignored.
  ignoredAnnotationPrefixes: []

# Stops all writes, and removes the verbs for them.
readOnly: false
# Shown on every card.
clusterName: ""
# For workspaces where another app has /scale. The Slack app's manifest must use the same prefix.
commandPrefix: ""
# The ID of a channel that gets a line for each write.
auditChannel: ""
# IDs of channels whose readers from another company may see everything. In any other shared
# channel, a person has to agree each time.
sharedChannels: []
# A Prometheus that has the kubelet's and cAdvisor's metrics. With it, a resize shows CPU throttling
# before and after, and "why" says how full volumes are.
prometheusURL: ""
# If it needs them: a Secret whose key "token" is a bearer token, the tenant (X-Scope-OrgID), and the
# label that holds a cluster's name, such as cluster. Write cluster=eu-1 if that is not clusterName.
prometheusTokenSecret: ""
prometheusTenant: ""
prometheusClusterLabel: ""
# With an Alertmanager, why lists the alerts that fire, and people can silence a workload's. Alertmanager has no
# authorization, so whoever takes over the bot's pod can silence any alert there.
alertmanager:
  # What stands before /api/v2, such as http://alertmanager-operated.monitoring:9093.
  url: ""
  # As for Prometheus. With several clusters, the label is cluster unless you name another.
  tokenSecret: ""
  tenant: ""
  clusterLabel: ""
# Links on each workload's cards. {cluster}, {namespace}, {kind} and {name} are filled in, as in
# https://wiki.example.com/{namespace}/{name}.
links:
  dashboard: ""
  logs: ""
  runbook: ""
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
# More environment variables. HTTPS_PROXY needs NO_PROXY beside it, or calls to the API server go to
# the proxy too:
#   - {name: HTTPS_PROXY, value: "http://proxy.example.com:3128"}
#   - {name: NO_PROXY, value: "$(KUBERNETES_SERVICE_HOST),.svc,.cluster.local"}
extraEnv: []
# More volumes and their mounts, such as a proxy's CA, which SSL_CERT_DIR can then name.
extraVolumes: []
extraVolumeMounts: []

# No image is published. `make image` builds one and pushes it to your registry.
image:
  repository: deckhand
  # Empty means the chart's appVersion. A tag that looks like a number needs quotes.
  tag: ""
  # sha256:… pins the image, whatever the tag points to.
  digest: ""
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
    # auto is 192Mi, and more for many clusters and namespaces: see docs/performance.md. GOMEMLIMIT follows this limit.
    memory: auto

# The image runs as user 65532, or as any that the cluster assigns, as OpenShift does.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault

serviceAccount:
  # For a cloud identity, such as eks.amazonaws.com/role-arn. A joined cluster's account gets none.
  annotations: {}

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
  # Prometheus, Alertmanager, a proxy, or an API server on another port.
  extraEgress: []
  # gke or eks opens the way to the local service that gives the pod its cloud identity: GKE's metadata
  # server, or EKS Pod Identity. GKE's annotation on the service account does so too. IAM roles for
  # service accounts and Azure's workload identity need only port 443.
  cloudIdentity: ""

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
