# Generated from deploy/chart by deploy/generate.sh. Edit a copy.
#
# Replace the namespace "shop", the channel C012AB3CD and the image with your own. For each further
# namespace, repeat the Role and the RoleBinding in "shop", and add it to DECKHAND_NAMESPACES. Then:
#
#   kubectl create namespace deckhand
#   kubectl -n deckhand create secret generic slack --from-file=app-token --from-file=bot-token
#   kubectl apply -f deckhand.yaml
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: deckhand
  namespace: "deckhand"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  maxUnavailable: 1
  # An outage at Slack makes every replica unready, and must not block a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: deckhand
      app.kubernetes.io/instance: "deckhand"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deckhand
  namespace: "deckhand"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deckhand.deckhand.journal
  namespace: "deckhand"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create, get, list, watch, update, delete]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, get, list, watch, update, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deckhand.deckhand
  namespace: "shop"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
rules:
  # View, follow and explain.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [replicasets]
    verbs: [get, list, watch]
  - apiGroups: [apps]
    resources: [controllerrevisions]
    verbs: [list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  # Logs.
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  # Show what pods use, and warn of memory in use before a resize.
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
  # Leave an Event that names the person.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Scale.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, update]
  # Restart, pause, roll back, make permanent or hold. The admission policy limits the fields.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [patch]
  # Edit an autoscaler.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [update]
  # Evict, and explain a budget's refusal.
  - apiGroups: [""]
    resources: [pods/eviction]
    verbs: [create]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list]
  # Delete a pod.
  - apiGroups: [""]
    resources: [pods]
    verbs: [delete]
  # Resize, and warn of a vertical autoscaler.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: [autoscaling.k8s.io]
    resources: [verticalpodautoscalers]
    verbs: [list]
  # Hold an autoscaler, or give its fields back to Helm.
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [patch]
  # Learn whether and when Flux will undo a change.
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch, patch]
  # KEDA.
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, list, watch, patch]
  # Argo Rollouts.
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [get, list, watch, patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/status]
    verbs: [patch]
  - apiGroups: [argoproj.io]
    resources: [rollouts/scale]
    verbs: [get, update]
  # Say why a Service has no endpoints.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  # Explain a claim.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list]
  # Jobs and CronJobs.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [get, list, watch, patch]
  # Say when a change will not fit.
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [limitranges]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deckhand.deckhand.journal
  namespace: "deckhand"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deckhand.deckhand.journal
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "deckhand"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deckhand.deckhand
  namespace: "shop"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deckhand.deckhand
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "deckhand"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: deckhand
  namespace: "deckhand"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  replicas: 2
  # Slack drops commands while no replica is connected, so a new one connects before an old one leaves.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: deckhand
      app.kubernetes.io/instance: "deckhand"
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: deckhand
        app.kubernetes.io/name: deckhand
    spec:
      serviceAccountName: deckhand
      # A Service named deckhand would add DECKHAND_ variables that are not settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          matchLabelKeys: [pod-template-hash]
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: deckhand
              app.kubernetes.io/instance: "deckhand"
      containers:
        - name: deckhand
          image: "deckhand:0.1.0"
          imagePullPolicy: IfNotPresent
          env:
            - name: DECKHAND_CHANNELS
              value: "C012AB3CD"
            - name: DECKHAND_DISABLED_ACTIONS
              value: "clear,delete-workload,expand,make-permanent,rollback,run,stop"
            - name: DECKHAND_INTEGRATIONS
              value: "auto"
            - name: DECKHAND_LISTEN
              value: ":8080"
            - name: DECKHAND_LOG_LEVEL
              value: "info"
            - name: DECKHAND_NAMESPACES
              value: "shop"
            - name: DECKHAND_STATE_NAMESPACE
              value: "deckhand"
            - name: SLACK_APP_TOKEN_FILE
              value: "/etc/deckhand/slack/app-token"
            - name: SLACK_BOT_TOKEN_FILE
              value: "/etc/deckhand/slack/bot-token"
            - name: GOMEMLIMIT
              # Four fifths of the limit: the rest is for memory that Go does not count.
              value: 153MiB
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
            limits:
              cpu: "1"
              memory: 192Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: slack
              mountPath: /etc/deckhand/slack
              readOnly: true
      volumes:
        - name: slack
          secret:
            secretName: "slack"
            items:
              - {key: app-token, path: app-token}
              - {key: bot-token, path: bot-token}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand.helmreleases
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["helm.toolkit.fluxcd.io"]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["helmreleases"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:deckhand:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        variables.new.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || (k in variables.old.?metadata.orValue({}) && variables.new.?metadata.orValue({})[k] == variables.old.?metadata.orValue({})[k])) &&
        variables.old.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || k in variables.new.?metadata.orValue({})) &&
        variables.new.?metadata.?labels.orValue({}) == variables.old.?metadata.?labels.orValue({})
    - message: Deckhand may not change this object's annotations.
      messageExpression: >-
        "Deckhand may not change this object's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in [] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may only suspend a HelmRelease, and resume one that it has suspended.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["suspend"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["suspend"] || k in variables.new.?spec.orValue({})) &&
        (!(variables.old.?spec.?suspend.orValue(false) == true) || variables.old.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:suspend"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"] ||
        (variables.new.?spec.?suspend.orValue(false) == true) && !(variables.new.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:suspend"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand.keda
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["keda.sh"]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["scaledobjects"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:deckhand:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        variables.new.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || (k in variables.old.?metadata.orValue({}) && variables.new.?metadata.orValue({})[k] == variables.old.?metadata.orValue({})[k])) &&
        variables.old.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || k in variables.new.?metadata.orValue({})) &&
        variables.new.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || (k in variables.old.?metadata.?labels.orValue({}) && variables.new.?metadata.?labels.orValue({})[k] == variables.old.?metadata.?labels.orValue({})[k])) &&
        variables.old.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || k in variables.new.?metadata.?labels.orValue({}))
    - message: Deckhand may not change this object's annotations.
      messageExpression: >-
        "Deckhand may not change this object's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in ["autoscaling.keda.sh/paused-replicas"] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in ["autoscaling.keda.sh/paused-replicas"] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in ["autoscaling.keda.sh/paused-replicas"] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change this part of a ScaledObject.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["minReplicaCount","maxReplicaCount"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["minReplicaCount","maxReplicaCount"] || k in variables.new.?spec.orValue({})) &&
        true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand.rollouts
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["argoproj.io"]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["rollouts","rollouts/status"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:deckhand:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        variables.new.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || (k in variables.old.?metadata.orValue({}) && variables.new.?metadata.orValue({})[k] == variables.old.?metadata.orValue({})[k])) &&
        variables.old.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || k in variables.new.?metadata.orValue({})) &&
        variables.new.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || (k in variables.old.?metadata.?labels.orValue({}) && variables.new.?metadata.?labels.orValue({})[k] == variables.old.?metadata.?labels.orValue({})[k])) &&
        variables.old.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || k in variables.new.?metadata.?labels.orValue({}))
    - message: Deckhand may not change this object's annotations.
      messageExpression: >-
        "Deckhand may not change this object's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in [] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change this part of a Rollout.
      expression: >-
        variables.new.all(k, k in ["metadata","spec","status"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec","status"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["paused","restartAt"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["paused","restartAt"] || k in variables.new.?spec.orValue({})) &&
        variables.new.?status.orValue({}).all(k, k in ["abort","controllerPause","currentStepIndex","pauseConditions","promoteFull"] || (k in variables.old.?status.orValue({}) && variables.new.?status.orValue({})[k] == variables.old.?status.orValue({})[k])) &&
        variables.old.?status.orValue({}).all(k, k in ["abort","controllerPause","currentStepIndex","pauseConditions","promoteFull"] || k in variables.new.?status.orValue({})) &&
        true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand.cronjobs
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["cronjobs"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:deckhand:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        variables.new.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || (k in variables.old.?metadata.orValue({}) && variables.new.?metadata.orValue({})[k] == variables.old.?metadata.orValue({})[k])) &&
        variables.old.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || k in variables.new.?metadata.orValue({})) &&
        variables.new.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || (k in variables.old.?metadata.?labels.orValue({}) && variables.new.?metadata.?labels.orValue({})[k] == variables.old.?metadata.?labels.orValue({})[k])) &&
        variables.old.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || k in variables.new.?metadata.?labels.orValue({}))
    - message: Deckhand may not change this object's annotations.
      messageExpression: >-
        "Deckhand may not change this object's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in [] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change this part of a CronJob.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["suspend"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["suspend"] || k in variables.new.?spec.orValue({})) &&
        true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["apps"]
        apiVersions: ["v1"]
        operations: [UPDATE]
        resources: ["deployments","statefulsets","daemonsets"]
      - apiGroups: ["autoscaling"]
        apiVersions: ["v2"]
        operations: [UPDATE]
        resources: ["horizontalpodautoscalers"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:deckhand:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
    - name: autoscaler
      expression: request.resource.group == "autoscaling"
    # The bot's own template says which release runs and which policy it obeys, so no rollback opens it.
    - name: itself
      expression: >-
        request.namespace == "deckhand" &&
        request.resource.resource == "deployments" && request.name == "deckhand"
    - name: templateOpen
      expression: variables.autoscaler
    - name: newPod
      expression: variables.new.spec.template.spec
    - name: oldPod
      expression: variables.old.spec.template.spec
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        variables.new.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || (k in variables.old.?metadata.orValue({}) && variables.new.?metadata.orValue({})[k] == variables.old.?metadata.orValue({})[k])) &&
        variables.old.?metadata.orValue({}).all(k, k in ["labels","annotations","managedFields","generation","resourceVersion"] || k in variables.new.?metadata.orValue({})) &&
        variables.new.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || (k in variables.old.?metadata.?labels.orValue({}) && variables.new.?metadata.?labels.orValue({})[k] == variables.old.?metadata.?labels.orValue({})[k])) &&
        variables.old.?metadata.?labels.orValue({}).all(k, k in ["kustomize.toolkit.fluxcd.io/reconcile","helm.toolkit.fluxcd.io/driftDetection"] || k in variables.new.?metadata.?labels.orValue({}))
    - message: Deckhand may not point an autoscaler at another workload.
      expression: >-
        !variables.autoscaler || variables.new.spec.scaleTargetRef == variables.old.spec.scaleTargetRef
    - message: Deckhand may not change this part of a workload's spec.
      expression: >-
        variables.autoscaler ||
        variables.new.?spec.orValue({}).all(k, k in ["template","paused"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["template","paused"] || k in variables.new.?spec.orValue({}))
    - message: Deckhand may not change this workload's annotations.
      messageExpression: >-
        "Deckhand may not change this workload's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in ["deprecated.daemonset.template.generation"] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.templateOpen ||
        variables.new.?metadata.?annotations.orValue({}).all(k, k in ["deprecated.daemonset.template.generation"] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in ["deprecated.daemonset.template.generation"] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change this pod template's annotations.
      messageExpression: >-
        "Deckhand may not change this pod template's annotations: " +
        (variables.new.?spec.?template.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?spec.?template.?metadata.?annotations.orValue({})) || variables.new.?spec.?template.?metadata.?annotations.orValue({})[k] != variables.old.?spec.?template.?metadata.?annotations.orValue({})[k]) +
        variables.old.?spec.?template.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?spec.?template.?metadata.?annotations.orValue({})))).filter(k, !(k in ["kubectl.kubernetes.io/restartedAt"] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.templateOpen ||
        variables.new.?spec.?template.?metadata.?annotations.orValue({}).all(k, k in ["kubectl.kubernetes.io/restartedAt"] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?spec.?template.?metadata.?annotations.orValue({}) && variables.new.?spec.?template.?metadata.?annotations.orValue({})[k] == variables.old.?spec.?template.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?spec.?template.?metadata.?annotations.orValue({}).all(k, k in ["kubectl.kubernetes.io/restartedAt"] || k.startsWith("autopilot.gke.io/") || k in variables.new.?spec.?template.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change this pod template's labels.
      expression: >-
        variables.templateOpen ||
        variables.new.?spec.?template.?metadata.orValue({}).all(k, k in ["annotations"] || (k in variables.old.?spec.?template.?metadata.orValue({}) && variables.new.?spec.?template.?metadata.orValue({})[k] == variables.old.?spec.?template.?metadata.orValue({})[k])) &&
        variables.old.?spec.?template.?metadata.orValue({}).all(k, k in ["annotations"] || k in variables.new.?spec.?template.?metadata.orValue({}))
    - message: Deckhand may not change this pod template.
      expression: >-
        variables.templateOpen || variables.newPod == variables.oldPod
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.deckhand.uninstall
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: "deckhand"
    resourceRules:
      # By name, so that deleting the namespace, which deletes whole collections, is not held up.
      - apiGroups: [coordination.k8s.io]
        apiVersions: [v1]
        operations: [DELETE]
        resources: [leases]
        resourceNames: [deckhand-in-force]
  variables:
    - name: notes
      expression: dyn(oldObject).metadata.?annotations.orValue({})
    - name: inForce
      expression: variables.notes.filter(k, k.startsWith("in-force.deckhand.dev/")).map(k, string(variables.notes[k]))
  validations:
    - expression: size(variables.inForce) == 0
      message: Deckhand has timed changes or holds in force. End those that /kube active lists. Or uninstall with --no-hooks, and they stay as they are.
      messageExpression: >-
        "Deckhand has timed changes or holds in force. " + variables.inForce.join(" ") +
        " Revert, keep or release each: /kube active links to their cards. Or uninstall with --no-hooks, and they stay as they are."
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand.helmreleases
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand.helmreleases
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand.keda
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand.keda
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand.rollouts
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand.rollouts
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand.cronjobs
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand.cronjobs
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.deckhand.uninstall
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.deckhand.uninstall
  validationActions: [Deny]
