{{- /* The holds that are set on Argo CD's and Flux's own objects. Each may stop a tool, and may start only what it has stopped. */ -}}
{{- include "deckhand.prepare" . -}}

{{/* Takes a variable and a path. Gives CEL for "Deckhand's hold is the only manager of that field". */}}
{{- define "deckhand.isOwnHold" -}}
variables.{{ first . }}.metadata.?managedFields.orValue([]).filter(entry, entry.?fieldsV1
{{- range splitList "." (last .) }}[?"f:{{ . }}"]{{ end }}.hasValue()).map(entry, entry.?manager.orValue("")) == ["deckhand-hold"]
{{- end }}

{{/*
Takes the path of a boolean, and the value that holds its tool off. Gives CEL for "it is left alone, or set to that, or taken from
that by the one who set it". Managed fields say who did. They can be written too, so Deckhand may become the only manager of that value
only by setting it.
*/}}
{{- define "deckhand.onlyOwnHold" -}}
{{- $path := first . }}{{ $held := last . -}}
{{- $is := printf "(variables.new.?%s.orValue(%t) == %t)" (replace "." ".?" $path) (not $held) $held -}}
{{- $was := printf "(variables.old.?%s.orValue(%t) == %t)" (replace "." ".?" $path) (not $held) $held -}}
(!{{ $was }} || {{ include "deckhand.isOwnHold" (list "old" $path) }} ||
{{ $is }} && !({{ include "deckhand.isOwnHold" (list "new" $path) }}))
{{- end }}

{{- if .Values.admissionPolicy.enabled }}
{{- $specAlone := list "metadata" "spec" }}

{{- if .Values.integrations.argocd }}
{{- /*
One patch of an Application reaches its operation and status too. Adding "automated", even empty, would turn syncing on. Self-heal can
only be turned on, which releases a stored hold of the kind that turned it off; Argo CD 2 drops a false value, and its manager with it.
*/}}
{{- $automated := "spec.syncPolicy.automated" }}
{{- $selfHeal := "?spec.?syncPolicy.?automated.?selfHeal" }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "argocd" "group" "argoproj.io" "resources" (list "applications")
  "message" "Deckhand may only switch an Application's automatic sync off, and undo that where it did."
  "annotations" (list "argocd.argoproj.io/refresh")
  "fields" (dict "" $specAlone "spec" (list "syncPolicy") "spec.syncPolicy" (list "automated") $automated (list "enabled" "selfHeal"))
  "also" (list
    "variables.new.?spec.?syncPolicy.?automated.hasValue() == variables.old.?spec.?syncPolicy.?automated.hasValue()"
    (printf "(variables.new.%s == variables.old.%s || variables.new.%s.orValue(false))" $selfHeal $selfHeal $selfHeal)
    (printf "(!variables.old.%s.hasValue() || %s)" $selfHeal (include "deckhand.onlyOwnHold" (list (printf "%s.selfHeal" $automated) false)))
    (include "deckhand.onlyOwnHold" (list (printf "%s.enabled" $automated) false))
    | join " &&\n" | indent 8 | trim)) }}

{{- /*
A window is Deckhand's if it denies, and its second application is "deckhand:NAMESPACE". One that is added names one Application and
never opens. It lets people sync by hand only if no allow window forbids that, since Argo CD looks at none of those while it denies.
*/}}
{{- $own := `w.?kind.orValue("") == "deny" && size(w.?applications.orValue([])) == 2 && w.applications[1].matches("^deckhand:[-a-z0-9]+$")` }}
{{- $new := "variables.new.?spec.?syncWindows.orValue([])" }}
{{- $old := "variables.old.?spec.?syncWindows.orValue([])" }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "argocd-projects" "group" "argoproj.io" "resources" (list "appprojects")
  "message" "Deckhand may only add and remove its own deny windows."
  "fields" (dict "" $specAlone "spec" (list "syncWindows"))
  "also" (list
    (printf "%s.filter(w, !(%s)) ==" $new $own)
    (printf "%s.filter(w, !(%s)) &&" $old $own)
    (printf "%s.all(w, w in %s ||" $new $old)
    `w.all(k, k in ["kind", "schedule", "duration", "applications", "manualSync"]) &&`
    `w.schedule == "* * * * *" && w.duration == "24h" && w.applications[0].matches("^[-.a-z0-9]+$") &&`
    (printf `(!w.?manualSync.orValue(false) || %s.all(o, o.?kind.orValue("") != "allow" || o.?manualSync.orValue(false))))` $old)
    | join "\n" | indent 8 | trim)) }}
{{- end }}

{{- if include "deckhand.holdsFlux" . }}
{{- include "deckhand.fieldPolicy" (dict "root" . "integration" "helmreleases" "group" "helm.toolkit.fluxcd.io" "resources" (list "helmreleases")
  "message" "Deckhand may only suspend a HelmRelease, and resume one that it has suspended."
  "fields" (dict "" $specAlone "spec" (list "suspend"))
  "also" (include "deckhand.onlyOwnHold" (list "spec.suspend" true) | indent 8 | trim)) }}
{{- end }}
{{- end }}
