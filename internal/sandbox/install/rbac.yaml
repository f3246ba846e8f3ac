# Generated from deploy/chart by deploy/generate.sh, with every action switched on. DO NOT EDIT.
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
        variables.new.?metadata.?labels.orValue({}) == variables.old.?metadata.?labels.orValue({})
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
