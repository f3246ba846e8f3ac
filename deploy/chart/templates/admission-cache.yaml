{{- /*
An API server stops its cache of CronJobs for admission, until it restarts, once no bound policy takes one as a parameter:
https://github.com/kubernetes/kubernetes/issues/130887. This policy takes one, matches no request, and outlives the release.

It is a hook that is made once, so no upgrade, rollback or uninstall touches it. Helm 3 cannot roll back to a revision that has an
object which a later one left behind by a resource policy.
*/ -}}
{{- include "deckhand.prepare" . -}}
{{- $on := include "deckhand.actions" . | fromJson }}
{{- $copies := printf "%s.job-copies" (include "deckhand.uniqueName" .) }}
{{- /* The lookup is for the upgrade that turns run off, from a release that had no such policy. */}}
{{- if and .Values.admissionPolicy.enabled
  (or (and .Values.integrations.jobs $on.run) (lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" $copies)) }}
{{- $name := printf "%s.cronjob-cache" (include "deckhand.uniqueName" .) }}
{{- range $kind := list "ValidatingAdmissionPolicy" "ValidatingAdmissionPolicyBinding" }}
{{- if not (lookup "admissionregistration.k8s.io/v1" $kind "" $name) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  labels:
    {{- include "deckhand.labels" $ | nindent 4 }}
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    # Without a policy of its own, a hook is deleted and made again each time.
    helm.sh/hook-delete-policy: hook-failed
    argocd.argoproj.io/sync-options: Delete=false
spec:
  {{- if eq $kind "ValidatingAdmissionPolicy" }}
  failurePolicy: Ignore
  paramKind: {apiVersion: batch/v1, kind: CronJob}
  matchConstraints:
    resourceRules:
      - {apiGroups: [deckhand.dev], apiVersions: [v1], operations: [CREATE], resources: [nothing]}
  validations:
    - expression: "true"
  {{- else }}
  policyName: {{ $name }}
  validationActions: [Audit]
  paramRef: {name: none, parameterNotFoundAction: Allow}
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
