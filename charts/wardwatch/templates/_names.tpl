{{/* Templates that take a list take the root first, then a component's name. */}}

{{- define "wardwatch.name" -}}
{{- ternary .Release.Name (print .Release.Name "-wardwatch") (contains "wardwatch" .Release.Name) -}}
{{- end }}

{{- define "wardwatch.host" -}}
{{- $ := first . -}}
{{ include "wardwatch.name" $ }}-{{ last . }}.{{ $.Release.Namespace }}.svc.{{ $.Values.clusterDomain }}
{{- end }}

{{- define "wardwatch.publicHost" -}}
{{ .Values.gateway.host | default (include "wardwatch.host" (list . "gateway")) }}
{{- end }}

{{- define "wardwatch.release" -}}
app.kubernetes.io/name: wardwatch
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "wardwatch.selector" -}}
{{ include "wardwatch.release" (first .) }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{- define "wardwatch.metadata" -}}
{{- $ := first . -}}
name: {{ include "wardwatch.name" $ }}-{{ last . }}
namespace: {{ $.Release.Namespace | quote }}
labels:
  {{- include "wardwatch.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $.Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ $.Release.Service }}
{{- end }}

{{- define "wardwatch.authoritySecret" -}}
{{ .Values.certificates.authoritySecret | default (print (include "wardwatch.name" .) "-authority") }}
{{- end }}

{{- define "wardwatch.serviceSecret" -}}
{{ .Values.certificates.serviceSecret | default (print (include "wardwatch.name" .) "-tls") }}
{{- end }}

{{- define "wardwatch.keysSecret" -}}
{{ .Values.keysSecret | default (print (include "wardwatch.name" .) "-keys") }}
{{- end }}

{{- define "wardwatch.databaseSecret" -}}
{{ .Values.database.secret | default (print (include "wardwatch.name" .) "-postgres") }}
{{- end }}

{{/* The names in the services' certificate. */}}
{{- define "wardwatch.serverNames" -}}
{{- $dns := list "wardwatch.internal" "localhost" (include "wardwatch.host" (list . "console")) -}}
{{- $ips := list "127.0.0.1" -}}
{{- range compact (list (include "wardwatch.publicHost" .) .Values.web.host) -}}
  {{- if regexMatch `^[0-9.]+$` . }}{{ $ips = append $ips . }}{{ else }}{{ $dns = append $dns . }}{{ end -}}
{{- end -}}
{{ dict "dns" (uniq $dns) "ips" (uniq $ips) | toJson }}
{{- end }}

{{/* By name: each service's values over the defaults, with its port and those that it calls. */}}
{{- define "wardwatch.services" -}}
{{- $services := .Files.Get "files/services.yaml" | fromYaml -}}
{{- range $name, $service := $services -}}
  {{- $_ := mergeOverwrite $service (deepCopy $.Values.defaults) (deepCopy (get $.Values $name | default dict)) -}}
{{- end -}}
{{ toJson $services }}
{{- end }}
