{{- include "deckhand.prepare" . -}}

{{/* The file that DECKHAND_CLUSTERS names. */}}
{{- define "deckhand.clustersFile" -}}
{{- $entries := list -}}
{{- range $name, $cluster := .Values.clusters -}}
  {{- $entry := dict "name" $name "kubeconfig" (printf "/etc/deckhand/clusters/%s/kubeconfig" $name) -}}
  {{- range $key, $value := omit $cluster "existingSecret" "tokenAudience" }}{{ if $value }}{{ $_ := set $entry $key $value }}{{ end }}{{ end -}}
  {{- /* A cluster joins with the hub's values, so what is off here has no rights there. */ -}}
  {{- with concat (include "deckhand.disabledActions" $ | splitList ",") $cluster.disabledActions | compact | uniq | sortAlpha -}}
    {{- $_ := set $entry "disabledActions" . -}}
  {{- end -}}
  {{- if kindIs "bool" $cluster.readOnly | ternary $cluster.readOnly $.Values.readOnly }}{{ $_ := set $entry "readOnly" true }}{{ end -}}
  {{- if $cluster.argocdOnly }}{{ $entry = pick $entry "name" "kubeconfig" "context" "argocdOnly" }}{{ end -}}
  {{- $entries = append $entries $entry -}}
{{- end -}}
{{- dict "version" 1 "clusters" $entries | toYaml -}}
{{- end }}

{{- define "deckhand.clusterVolumes" -}}
- name: fleet
  secret:
    secretName: {{ include "deckhand.name" . }}-clusters
    items:
      - {key: clusters.yaml, path: clusters.yaml}
{{- range $name, $cluster := .Values.clusters }}
- name: cluster-{{ $name }}
  projected:
    sources:
      # One cluster's missing Secret must not keep the pod from serving the others.
      - secret:
          name: {{ $cluster.existingSecret | default (printf "cluster-%s" $name) | quote }}
          optional: true
          {{- with $cluster.tokenAudience }}
          items:
            - {key: kubeconfig, path: kubeconfig}
      - serviceAccountToken:
          audience: {{ quote . }}
          expirationSeconds: 3600
          path: token
          {{- end }}
{{- end }}
{{- end }}

{{- if and .Values.clusters (not .Values.join.enabled) -}}
# Not a ConfigMap, which the bot could write: this file says who may use each cluster.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "deckhand.name" . }}-clusters
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "deckhand.labels" . | nindent 4 }}
data:
  clusters.yaml: {{ include "deckhand.clustersFile" . | b64enc }}
{{- end }}
