{{- /*
Stops "helm uninstall" while a timed change or a hold is in force. The bot lists those in the annotations of one Lease. Helm begins a
hook by deleting what is left of it, which the policy below refuses in the Lease's own words.

A hook's Job would need an image, which a joined cluster has not. Its failure would also leave the release "uninstalling", where Helm
refuses to upgrade it. This refusal comes before Helm stores anything.
*/ -}}
{{- include "deckhand.prepare" . -}}
{{- if .Values.admissionPolicy.enabled }}
{{- $name := printf "%s.uninstall" (include "deckhand.uniqueName" .) }}
{{- $force := `Or uninstall with --no-hooks, and they stay as they are.` -}}
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: deckhand-in-force
  namespace: {{ include "deckhand.stateNamespace" . | quote }}
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "deckhand.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ include "deckhand.stateNamespace" . | quote }}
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
      message: Deckhand has timed changes or holds in force. End those that /kube active lists. {{ $force }}
      messageExpression: >-
        "Deckhand has timed changes or holds in force. " + variables.inForce.join(" ") +
        " Revert, keep or release each: /kube active links to their cards. {{ $force }}"
{{ include "deckhand.policyBinding" (dict "root" . "name" $name) }}
{{- end }}
