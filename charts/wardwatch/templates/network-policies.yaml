{{- /* A rule for one TCP port. Takes `from` or `to`, a list of peers and the port. */}}
{{- define "wardwatch.rule" -}}
- ports: [{port: {{ last . }}}]
  {{- with index . 1 }}
  {{ first $ }}: {{ toJson . }}
  {{- end }}
{{- end }}

{{- /* The same, for some of this release's components. Takes the root first. */}}
{{- define "wardwatch.innerRule" -}}
{{- $peers := list -}}
{{- range index . 2 -}}
  {{- $labels := include "wardwatch.selector" (list (first $) .) | fromYaml -}}
  {{- $peers = append $peers (dict "podSelector" (dict "matchLabels" $labels)) -}}
{{- end -}}
{{ include "wardwatch.rule" (list (index . 1) $peers (last .)) }}
{{- end }}

{{- define "wardwatch.policy" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "wardwatch.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "wardwatch.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $services := include "wardwatch.services" . | fromJson }}
{{- $visitors := list "test" "loadtest" }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "wardwatch.metadata" (list . "default-deny") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "wardwatch.release" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
      {{- with $policy.dns }}
      to: {{ toJson . }}
      {{- end }}

{{- range $name, $service := $services }}
{{- include "wardwatch.policy" (list $ $name) }}
  ingress:
    {{- include "wardwatch.rule" (list "from" $policy.metrics (add $service.port 100)) | nindent 4 }}
    {{- $callers := list }}
    {{- range $caller, $other := $services }}
      {{- if has $name $other.calls }}{{ $callers = append $callers $caller }}{{ end }}
    {{- end }}
    {{- if hasKey $.Values.gateway.ports $name }}
    {{- $callers = concat $callers $visitors }}
    {{- include "wardwatch.rule" (list "from" $policy.gateway $service.port) | nindent 4 }}
    {{- else if eq $name "console" }}
    {{- include "wardwatch.rule" (list "from" $policy.web 8080) | nindent 4 }}
    {{- end }}
    {{- with $callers }}
    {{- include "wardwatch.innerRule" (list $ "from" . $service.port) | nindent 4 }}
    {{- end }}
  egress:
    {{- range $service.calls }}
    {{- include "wardwatch.innerRule" (list $ "to" (list .) (get $services .).port) | nindent 4 }}
    {{- end }}
    {{- $outside := list $.Values.telemetry.otlpEndpoint }}
    {{- if $.Values.database.secret }}
      {{- $outside = append $outside (print "postgresql://database:" $.Values.database.port) }}
    {{- else }}
    {{- include "wardwatch.innerRule" (list $ "to" (list "postgres") 5432) | nindent 4 }}
    {{- end }}
    {{- if eq $name "ingest" }}
      {{- range $.Values.outputs }}{{ $outside = append $outside .url }}{{ end }}
    {{- else if eq $name "detector" }}
      {{- $outside = append $outside $.Values.telemetry.tritonEndpoint }}
    {{- else if eq $name "console" }}
      {{- $outside = append $outside $.Values.web.oidc.issuer }}
    {{- else if and (eq $name "ledger") $.Values.fabric.enabled }}
      {{- $outside = append $outside (print "grpc://" $.Values.fabric.peer) }}
    {{- end }}
    {{- range compact $outside }}
    {{- $port := regexFind `:\d+$` (urlParse .).host | trimPrefix ":" | default (ternary 443 80 (hasPrefix "https" .)) }}
    {{- include "wardwatch.rule" (list "to" $policy.outside $port) | nindent 4 }}
    {{- end }}
    {{- range $service.egress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}

{{- range $visitors }}
{{- include "wardwatch.policy" (list $ .) }}
  egress:
    {{- range $name, $_ := $.Values.gateway.ports }}
    {{- include "wardwatch.innerRule" (list $ "to" (list $name) (get $services $name).port) | nindent 4 }}
    {{- end }}
{{- end }}

{{- if not .Values.database.secret }}
{{- include "wardwatch.policy" (list . "postgres") }}
  ingress:
    {{- include "wardwatch.innerRule" (list . "from" (keys $services | sortAlpha) 5432) | nindent 4 }}
{{- end }}

{{- if .Values.chaincode.enabled }}
{{- include "wardwatch.policy" (list . "chaincode") }}
  ingress:
    {{- include "wardwatch.rule" (list "from" $policy.chaincode 9999) | nindent 4 }}
{{- end }}
{{- end }}
