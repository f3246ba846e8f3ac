# Generated from deploy/chart by deploy/generate.sh, with every action and integration switched on. DO NOT EDIT.
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: deckhand
  namespace: "state-namespace"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: deckhand.state-namespace.nodes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  # Ask what a person may do to a node, which is in no namespace.
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: deckhand.state-namespace.nodes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: deckhand.state-namespace.nodes
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "state-namespace"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: deckhand.state-namespace.journal
  namespace: "state-namespace"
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
  name: deckhand.state-namespace
  namespace: "workload-namespace"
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
  # Ask what a person may do.
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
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
  # Delete a workload or an autoscaler.
  - apiGroups: [apps]
    resources: [deployments, statefulsets, daemonsets]
    verbs: [delete]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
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
  # Explain a claim, and expand it.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get, list, watch, patch]
  # Jobs and CronJobs.
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, watch, create, patch, delete]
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
kind: Role
metadata:
  name: deckhand.state-namespace.argocd
  namespace: "workload-namespace"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
rules:
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list, watch, patch]
  # Ask whether a person may hold an Application.
  - apiGroups: [authorization.k8s.io]
    resources: [localsubjectaccessreviews]
    verbs: [create]
  - apiGroups: [argoproj.io]
    resources: [appprojects]
    verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deckhand.state-namespace.journal
  namespace: "state-namespace"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deckhand.state-namespace.journal
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "state-namespace"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deckhand.state-namespace
  namespace: "workload-namespace"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deckhand.state-namespace
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "state-namespace"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: deckhand.state-namespace.argocd
  namespace: "workload-namespace"
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: deckhand.state-namespace.argocd
subjects:
  - kind: ServiceAccount
    name: deckhand
    namespace: "state-namespace"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace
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
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
        request.namespace == "state-namespace" &&
        request.resource.resource == "deployments" && request.name == "deckhand"
    - name: templateOpen
      expression: variables.autoscaler || !variables.itself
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.argocd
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
        resources: ["applications"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in ["argocd.argoproj.io/refresh"] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in ["argocd.argoproj.io/refresh"] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in ["argocd.argoproj.io/refresh"] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may only switch an Application's automatic sync off, and undo that where it did.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["syncPolicy"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["syncPolicy"] || k in variables.new.?spec.orValue({})) &&
        variables.new.?spec.?syncPolicy.orValue({}).all(k, k in ["automated"] || (k in variables.old.?spec.?syncPolicy.orValue({}) && variables.new.?spec.?syncPolicy.orValue({})[k] == variables.old.?spec.?syncPolicy.orValue({})[k])) &&
        variables.old.?spec.?syncPolicy.orValue({}).all(k, k in ["automated"] || k in variables.new.?spec.?syncPolicy.orValue({})) &&
        variables.new.?spec.?syncPolicy.?automated.orValue({}).all(k, k in ["enabled","selfHeal"] || (k in variables.old.?spec.?syncPolicy.?automated.orValue({}) && variables.new.?spec.?syncPolicy.?automated.orValue({})[k] == variables.old.?spec.?syncPolicy.?automated.orValue({})[k])) &&
        variables.old.?spec.?syncPolicy.?automated.orValue({}).all(k, k in ["enabled","selfHeal"] || k in variables.new.?spec.?syncPolicy.?automated.orValue({})) &&
        variables.new.?spec.?syncPolicy.?automated.hasValue() == variables.old.?spec.?syncPolicy.?automated.hasValue() &&
        (variables.new.?spec.?syncPolicy.?automated.?selfHeal == variables.old.?spec.?syncPolicy.?automated.?selfHeal || variables.new.?spec.?syncPolicy.?automated.?selfHeal.orValue(false)) &&
        (!variables.old.?spec.?syncPolicy.?automated.?selfHeal.hasValue() || (!(variables.old.?spec.?syncPolicy.?automated.?selfHeal.orValue(true) == false) || variables.old.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:syncPolicy"][?"f:automated"][?"f:selfHeal"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"] ||
        (variables.new.?spec.?syncPolicy.?automated.?selfHeal.orValue(true) == false) && !(variables.new.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:syncPolicy"][?"f:automated"][?"f:selfHeal"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"]))) &&
        (!(variables.old.?spec.?syncPolicy.?automated.?enabled.orValue(true) == false) || variables.old.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:syncPolicy"][?"f:automated"][?"f:enabled"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"] ||
        (variables.new.?spec.?syncPolicy.?automated.?enabled.orValue(true) == false) && !(variables.new.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1[?"f:spec"][?"f:syncPolicy"][?"f:automated"][?"f:enabled"].hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"]))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.argocd-projects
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
        resources: ["appprojects"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
    - message: Deckhand may only add and remove its own deny windows.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["syncWindows"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["syncWindows"] || k in variables.new.?spec.orValue({})) &&
        variables.new.?spec.?syncWindows.orValue([]).filter(w, !(w.?kind.orValue("") == "deny" && size(w.?applications.orValue([])) == 2 && w.applications[1].matches("^deckhand:[-a-z0-9]+$"))) ==
        variables.old.?spec.?syncWindows.orValue([]).filter(w, !(w.?kind.orValue("") == "deny" && size(w.?applications.orValue([])) == 2 && w.applications[1].matches("^deckhand:[-a-z0-9]+$"))) &&
        variables.new.?spec.?syncWindows.orValue([]).all(w, w in variables.old.?spec.?syncWindows.orValue([]) ||
        w.all(k, k in ["kind", "schedule", "duration", "applications", "manualSync"]) &&
        w.schedule == "* * * * *" && w.duration == "24h" && w.applications[0].matches("^[-.a-z0-9]+$") &&
        (!w.?manualSync.orValue(false) || variables.old.?spec.?syncWindows.orValue([]).all(o, o.?kind.orValue("") != "allow" || o.?manualSync.orValue(false))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.helmreleases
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
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.argocd
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.argocd
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.argocd-projects
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.argocd-projects
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.helmreleases
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.helmreleases
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.keda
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
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
  name: deckhand.state-namespace.rollouts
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
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
  name: deckhand.state-namespace.cronjobs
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
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
  name: deckhand.state-namespace.job-stops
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
        resources: ["jobs"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
    - message: Deckhand may change a Job only to stop it.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["activeDeadlineSeconds"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["activeDeadlineSeconds"] || k in variables.new.?spec.orValue({})) &&
        variables.new.spec.?activeDeadlineSeconds.orValue(0) == 1
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.job-deletions
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        operations: [DELETE]
        resources: ["jobs"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may delete only a Job that has failed.
      expression: >-
        variables.old.?status.?conditions.orValue([]).exists(c, c.type == "Failed" && c.status == "True")
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.volumes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["persistentvolumeclaims"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
    - message: Deckhand may change only the size that a claim asks for.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["resources"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["resources"] || k in variables.new.?spec.orValue({})) &&
        variables.new.?spec.?resources.orValue({}).all(k, k in ["requests"] || (k in variables.old.?spec.?resources.orValue({}) && variables.new.?spec.?resources.orValue({})[k] == variables.old.?spec.?resources.orValue({})[k])) &&
        variables.old.?spec.?resources.orValue({}).all(k, k in ["requests"] || k in variables.new.?spec.?resources.orValue({})) &&
        variables.new.?spec.?resources.?requests.orValue({}).all(k, k in ["storage"] || (k in variables.old.?spec.?resources.?requests.orValue({}) && variables.new.?spec.?resources.?requests.orValue({})[k] == variables.old.?spec.?resources.?requests.orValue({})[k])) &&
        variables.old.?spec.?resources.?requests.orValue({}).all(k, k in ["storage"] || k in variables.new.?spec.?resources.?requests.orValue({})) &&
        true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.nodes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: ["*"]
        operations: [UPDATE]
        resources: ["nodes"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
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
    - message: Deckhand may change only whether a node is schedulable.
      expression: >-
        variables.new.all(k, k in ["metadata","spec"] || (k in variables.old && variables.new[k] == variables.old[k])) &&
        variables.old.all(k, k in ["metadata","spec"] || k in variables.new) &&
        variables.new.?spec.orValue({}).all(k, k in ["unschedulable"] || (k in variables.old.?spec.orValue({}) && variables.new.?spec.orValue({})[k] == variables.old.?spec.orValue({})[k])) &&
        variables.old.?spec.orValue({}).all(k, k in ["unschedulable"] || k in variables.new.?spec.orValue({})) &&
        true
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.keda
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.keda
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.rollouts
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.rollouts
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.cronjobs
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.cronjobs
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.job-stops
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.job-stops
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.job-deletions
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.job-deletions
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.volumes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.volumes
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.nodes
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.nodes
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.jobs
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: ["jobs"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
  validations:
    - message: Deckhand may run only the CronJobs that the chart value runnableCronJobs names.
      expression: >-
        variables.new.metadata.?labels[?"deckhand.dev/cronjob"].orValue("") in ["nightly","backup"]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: deckhand.state-namespace.job-copies
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  failurePolicy: Fail
  paramKind: {"apiVersion":"batch/v1","kind":"CronJob"}
  matchConstraints:
    resourceRules:
      - apiGroups: ["batch"]
        apiVersions: ["*"]
        operations: [CREATE]
        resources: ["jobs"]
  matchConditions:
    - name: by-the-bot
      expression: >-
        request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(params).spec.jobTemplate
    # What the API server fills in where a CronJob says nothing.
    - name: defaults
      expression: >-
        {"completions": dyn([1]), "parallelism": dyn([1]), "completionMode": dyn(["NonIndexed"]), "suspend": dyn([false]),
        "manualSelector": dyn([false]), "podReplacementPolicy": dyn(["TerminatingOrFailed", "Failed"]),
        "backoffLimit": dyn([has(variables.old.spec.backoffLimitPerIndex) ? 2147483647 : 6])}
  validations:
    - message: Deckhand may create only a Job that its CronJob owns.
      expression: >-
        variables.new.metadata.?ownerReferences.orValue([]).map(owner, owner.uid) == [dyn(params).metadata.uid] &&
        !has(variables.new.metadata.finalizers)
    - message: Deckhand may create only a Job with its CronJob's labels.
      expression: >-
        variables.new.?metadata.?labels.orValue({}).all(k, k in ["deckhand.dev/cronjob"] || (k in variables.old.?metadata.?labels.orValue({}) && variables.new.?metadata.?labels.orValue({})[k] == variables.old.?metadata.?labels.orValue({})[k])) &&
        variables.old.?metadata.?labels.orValue({}).all(k, k in ["deckhand.dev/cronjob"] || k in variables.new.?metadata.?labels.orValue({}))
    - message: Deckhand may not change a Job's annotations.
      messageExpression: >-
        "Deckhand may not change a Job's annotations: " +
        (variables.new.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?metadata.?annotations.orValue({})) || variables.new.?metadata.?annotations.orValue({})[k] != variables.old.?metadata.?annotations.orValue({})[k]) +
        variables.old.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?metadata.?annotations.orValue({})))).filter(k, !(k in ["cronjob.kubernetes.io/instantiate"] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?metadata.?annotations.orValue({}).all(k, k in ["cronjob.kubernetes.io/instantiate"] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?metadata.?annotations.orValue({}) && variables.new.?metadata.?annotations.orValue({})[k] == variables.old.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?metadata.?annotations.orValue({}).all(k, k in ["cronjob.kubernetes.io/instantiate"] || k.startsWith("autopilot.gke.io/") || k in variables.new.?metadata.?annotations.orValue({}))
    - message: Deckhand may not change the annotations of a Job's pods.
      messageExpression: >-
        "Deckhand may not change the annotations of a Job's pods: " +
        (variables.new.?spec.?template.?metadata.?annotations.orValue({}).filter(k, !(k in variables.old.?spec.?template.?metadata.?annotations.orValue({})) || variables.new.?spec.?template.?metadata.?annotations.orValue({})[k] != variables.old.?spec.?template.?metadata.?annotations.orValue({})[k]) +
        variables.old.?spec.?template.?metadata.?annotations.orValue({}).filter(k, !(k in variables.new.?spec.?template.?metadata.?annotations.orValue({})))).filter(k, !(k in [] || k.startsWith("autopilot.gke.io/"))).map(k, string(k)).join(", ") +
        ". If a mutating webhook sets that, add it to the chart value admissionPolicy.ignoredAnnotationPrefixes."
      expression: >-
        variables.new.?spec.?template.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || (k in variables.old.?spec.?template.?metadata.?annotations.orValue({}) && variables.new.?spec.?template.?metadata.?annotations.orValue({})[k] == variables.old.?spec.?template.?metadata.?annotations.orValue({})[k])) &&
        variables.old.?spec.?template.?metadata.?annotations.orValue({}).all(k, k in [] || k.startsWith("autopilot.gke.io/") || k in variables.new.?spec.?template.?metadata.?annotations.orValue({}))
    # The API server makes the selector and these four labels, and refuses any others of their names.
    - message: Deckhand may create only a Job with its CronJob's spec.
      expression: >-
        variables.new.spec.all(k, k in ["template", "selector"] || (!(k in variables.old.spec) && k in variables.defaults && variables.new.spec[k] in variables.defaults[k]) || (k in variables.old.spec && variables.new.spec[k] == variables.old.spec[k])) &&
        variables.old.spec.all(k, k in ["template", "selector"] || (!(k in variables.old.spec) && k in variables.defaults && variables.new.spec[k] in variables.defaults[k]) || k in variables.new.spec) &&
        variables.new.?spec.?template.orValue({}).all(k, k in ["metadata"] || (k in variables.old.?spec.?template.orValue({}) && variables.new.?spec.?template.orValue({})[k] == variables.old.?spec.?template.orValue({})[k])) &&
        variables.old.?spec.?template.orValue({}).all(k, k in ["metadata"] || k in variables.new.?spec.?template.orValue({})) &&
        variables.new.?spec.?template.?metadata.orValue({}).all(k, k in ["labels","annotations"] || (k in variables.old.?spec.?template.?metadata.orValue({}) && variables.new.?spec.?template.?metadata.orValue({})[k] == variables.old.?spec.?template.?metadata.orValue({})[k])) &&
        variables.old.?spec.?template.?metadata.orValue({}).all(k, k in ["labels","annotations"] || k in variables.new.?spec.?template.?metadata.orValue({})) &&
        variables.new.?spec.?template.?metadata.?labels.orValue({}).all(k, k in ["job-name","controller-uid","batch.kubernetes.io/job-name","batch.kubernetes.io/controller-uid"] || (k in variables.old.?spec.?template.?metadata.?labels.orValue({}) && variables.new.?spec.?template.?metadata.?labels.orValue({})[k] == variables.old.?spec.?template.?metadata.?labels.orValue({})[k])) &&
        variables.old.?spec.?template.?metadata.?labels.orValue({}).all(k, k in ["job-name","controller-uid","batch.kubernetes.io/job-name","batch.kubernetes.io/controller-uid"] || k in variables.new.?spec.?template.?metadata.?labels.orValue({}))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.jobs
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.jobs
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.job-copies.nightly
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.job-copies
  validationActions: [Deny]
  paramRef:
    name: "nightly"
    parameterNotFoundAction: Deny
  # A missing parameter refuses everyone whom the binding matches, and not only the bot.
  matchResources:
    objectSelector:
      matchLabels:
        deckhand.dev/cronjob: "nightly"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: deckhand.state-namespace.job-copies.backup
  labels:
    app.kubernetes.io/name: deckhand
    app.kubernetes.io/instance: "deckhand"
spec:
  policyName: deckhand.state-namespace.job-copies
  validationActions: [Deny]
  paramRef:
    name: "backup"
    parameterNotFoundAction: Deny
  # A missing parameter refuses everyone whom the binding matches, and not only the bot.
  matchResources:
    objectSelector:
      matchLabels:
        deckhand.dev/cronjob: "backup"
