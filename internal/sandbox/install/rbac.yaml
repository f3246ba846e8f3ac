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
  # Leave an Event that names the person.
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create]
  # Scale.
  - apiGroups: [apps]
    resources: [deployments/scale, statefulsets/scale]
    verbs: [get, update]
  # Restart, pause, roll back or make permanent. The admission policy limits the fields.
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
  # Resize, and warn of memory in use and of a vertical autoscaler.
  - apiGroups: [""]
    resources: [pods/resize]
    verbs: [patch]
  - apiGroups: [metrics.k8s.io]
    resources: [pods]
    verbs: [list]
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
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [deployments, statefulsets, daemonsets]
      - apiGroups: [autoscaling]
        apiVersions: [v2]
        operations: [UPDATE]
        resources: [horizontalpodautoscalers]
  matchConditions:
    - name: by-the-bot
      expression: request.userInfo.username == "system:serviceaccount:state-namespace:deckhand"
  variables:
    - name: new
      expression: dyn(object)
    - name: old
      expression: dyn(oldObject)
    - name: autoscaler
      expression: request.resource.group == "autoscaling"
    # A rollback may restore any template. The bot's own says which policy it obeys, and stays closed.
    - name: templateHeld
      expression: >-
        !variables.autoscaler && request.namespace == "state-namespace" &&
        request.resource.resource == "deployments" && request.name == "deckhand"
    - name: newAnnotations
      expression: "has(variables.new.metadata.annotations) ? variables.new.metadata.annotations : {}"
    - name: newPod
      expression: variables.new.spec.template.spec
    - name: newPodMeta
      expression: variables.new.spec.template.metadata
    - name: newPodAnnotations
      expression: "has(variables.newPodMeta.annotations) ? variables.newPodMeta.annotations : {}"
    - name: oldAnnotations
      expression: "has(variables.old.metadata.annotations) ? variables.old.metadata.annotations : {}"
    - name: oldPod
      expression: variables.old.spec.template.spec
    - name: oldPodMeta
      expression: variables.old.spec.template.metadata
    - name: oldPodAnnotations
      expression: "has(variables.oldPodMeta.annotations) ? variables.oldPodMeta.annotations : {}"
  validations:
    - message: Deckhand may not change an object's labels, owners or finalizers.
      expression: >-
        ["labels", "ownerReferences", "finalizers"].all(k, k in variables.new.metadata
        ? k in variables.old.metadata && variables.new.metadata[k] == variables.old.metadata[k]
        : !(k in variables.old.metadata))
    - message: Deckhand may not point an autoscaler at another workload.
      expression: >-
        !variables.autoscaler || variables.new.spec.scaleTargetRef == variables.old.spec.scaleTargetRef
    - message: Deckhand may not change this part of a workload's spec.
      expression: >-
        variables.autoscaler ||
        variables.new.spec.all(k, k in ["template","paused"] || (k in variables.old.spec && variables.new.spec[k] == variables.old.spec[k])) &&
        variables.old.spec.all(k, k in ["template","paused"] || k in variables.new.spec)
    # The API server itself counts a DaemonSet's templates in this annotation.
    - message: Deckhand may not change this workload's annotations.
      expression: >-
        !variables.templateHeld ||
        variables.newAnnotations.all(k, k in ["deprecated.daemonset.template.generation"] || (k in variables.oldAnnotations && variables.newAnnotations[k] == variables.oldAnnotations[k])) &&
        variables.oldAnnotations.all(k, k in ["deprecated.daemonset.template.generation"] || k in variables.newAnnotations)
    - message: Deckhand may not change this pod template's labels or annotations.
      expression: >-
        !variables.templateHeld ||
        variables.newPodMeta.all(k, k in ["annotations"] || (k in variables.oldPodMeta && variables.newPodMeta[k] == variables.oldPodMeta[k])) &&
        variables.oldPodMeta.all(k, k in ["annotations"] || k in variables.newPodMeta) &&
        variables.newPodAnnotations.all(k, k in ["kubectl.kubernetes.io/restartedAt"] || (k in variables.oldPodAnnotations && variables.newPodAnnotations[k] == variables.oldPodAnnotations[k])) &&
        variables.oldPodAnnotations.all(k, k in ["kubectl.kubernetes.io/restartedAt"] || k in variables.newPodAnnotations)
    - message: Deckhand may not change this pod template.
      expression: >-
        !variables.templateHeld || variables.newPod == variables.oldPod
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
