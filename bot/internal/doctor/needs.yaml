# Generated from deploy/chart by make generate. DO NOT EDIT.
actions:
  abort: []
  autoscale:
  - update horizontalpodautoscalers.autoscaling
  clear: []
  cordon: []
  delete:
  - delete pods
  delete-now:
  - delete pods
  delete-workload:
  - delete daemonsets.apps
  - delete deployments.apps
  - delete horizontalpodautoscalers.autoscaling
  - delete statefulsets.apps
  drain: []
  evict:
  - create pods/eviction
  - list poddisruptionbudgets.policy
  expand: []
  freeze: []
  hold: []
  logs:
  - get pods/log
  make-permanent:
  - patch daemonsets.apps
  - patch deployments.apps
  - patch statefulsets.apps
  pause:
  - patch deployments.apps
  promote: []
  resize:
  - list pods.metrics.k8s.io
  - list verticalpodautoscalers.autoscaling.k8s.io
  - patch pods/resize
  restart:
  - patch daemonsets.apps
  - patch deployments.apps
  - patch statefulsets.apps
  rollback:
  - patch daemonsets.apps
  - patch deployments.apps
  - patch statefulsets.apps
  run: []
  scale:
  - get deployments.apps/scale
  - get statefulsets.apps/scale
  - update deployments.apps/scale
  - update statefulsets.apps/scale
  silence: []
  stop: []
  suspend: []
  view:
  - get daemonsets.apps
  - get deployments.apps
  - get horizontalpodautoscalers.autoscaling
  - get pods
  - get replicasets.apps
  - get statefulsets.apps
  - list controllerrevisions.apps
  - list daemonsets.apps
  - list deployments.apps
  - list events
  - list horizontalpodautoscalers.autoscaling
  - list pods
  - list replicasets.apps
  - list statefulsets.apps
  - watch daemonsets.apps
  - watch deployments.apps
  - watch events
  - watch horizontalpodautoscalers.autoscaling
  - watch pods
  - watch replicasets.apps
  - watch statefulsets.apps
  watch: []
events:
- create events.events.k8s.io
integrations:
  argocd:
  - get applications.argoproj.io
  - get appprojects.argoproj.io
  - list applications.argoproj.io
  - list appprojects.argoproj.io
  - watch applications.argoproj.io
  - watch appprojects.argoproj.io
  flux:
  - get helmreleases.helm.toolkit.fluxcd.io
  - get kustomizations.kustomize.toolkit.fluxcd.io
  jobs:
  - get cronjobs.batch
  - get jobs.batch
  - list cronjobs.batch
  - list jobs.batch
  - watch cronjobs.batch
  - watch jobs.batch
  keda:
  - get scaledobjects.keda.sh
  - list scaledobjects.keda.sh
  - watch scaledobjects.keda.sh
  nodes:
  - get nodes
  - list nodes
  - watch nodes
  quotas:
  - list limitranges
  - list resourcequotas
  - watch resourcequotas
  rollouts:
  - get rollouts.argoproj.io
  - list rollouts.argoproj.io
  - watch rollouts.argoproj.io
  services:
  - get services
  - list endpointslices.discovery.k8s.io
  - list services
  volumes:
  - get persistentvolumeclaims
  - list persistentvolumeclaims
journal:
- create configmaps
- create leases.coordination.k8s.io
- delete configmaps
- delete leases.coordination.k8s.io
- get configmaps
- get leases.coordination.k8s.io
- list configmaps
- list leases.coordination.k8s.io
- update configmaps
- update leases.coordination.k8s.io
- watch configmaps
- watch leases.coordination.k8s.io
kubernetesCheck:
- create localsubjectaccessreviews.authorization.k8s.io
