version: 1

defaultClusters:
  C02STAGING: staging
defaultNamespaces:
  C01SHOPOPS: shop

grants:
  # In #staging, @developers may do anything to staging.
  - people: [S01DEVELOP]
    channels: [C02STAGING]
    clusters: [staging]
    namespaces: ["*"]
    actions: ["*"]

  # In #shop-ops, they may look at the shop in production.
  - people: [S01DEVELOP]
    channels: [C01SHOPOPS]
    clusters: ["prod-*"]
    namespaces: [shop]
    actions: [view, logs]

  # @oncall makes everyday changes at once, from any channel, within limits.
  - people: [S02ONCALL0]
    channels: [any]
    clusters: ["prod-*"]
    namespaces: [shop, payments]
    actions: [logs, scale, autoscale, restart, pause, rollback, resize, evict, hold, freeze]
    replicas: {min: 2, max: 40}
    maxCPU: 4
    maxMemory: 8Gi

  # For anything else they need a reason, and one of @leads.
  - people: [S02ONCALL0]
    channels: [any]
    clusters: ["prod-*"]
    namespaces: [shop, payments]
    actions: ["*"]
    requireReason: true
    approval:
      approvers: [S03LEADS00]
