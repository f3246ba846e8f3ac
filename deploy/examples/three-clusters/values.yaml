# A shop with three clusters, each with its own Argo CD. The bot runs in prod-eu. See docs/example.md.
# All three are installed from this one file, so each gives the bot the same rights.

clusterName: prod-eu
namespaces: &namespaces [shop, payments]
clusters:
  prod-us: {namespaces: *namespaces}
  staging: {namespaces: *namespaces}

image:
  repository: registry.example.com/deckhand
slack:
  existingSecret: slack
auditChannel: C03AUDIT00 # #k8s-audit

# The bot says when Argo CD would undo a change, and can hold it off.
integrations:
  argocd: true
argocdNamespace: argocd

allowImageRollback: true
runnableCronJobs: [settle-payments]
