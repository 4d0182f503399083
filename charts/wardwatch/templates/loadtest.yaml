{{- with .Values.loadtest }}
{{- if and .enabled (not $.Values.paused) }}
{{- $args := list "--headless" "--only-summary" "--stop-timeout=300" "--spawn-rate=10"
  (print "--users=" (int .users)) (print "--run-time=" (int .seconds) "s") }}
{{- $env := list (dict "name" "LOADTEST_DEVICES" "value" (int .devices | toString)) }}
{{- $spec := include "wardwatch.visitor" (dict "root" $ "site" .site "resources" .resources
  "image" (include "wardwatch.image" (list $ "-load")) "command" (dict "args" (concat $args .classes) "env" $env)) }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- /* A job cannot be changed, so another spec gets another name. */}}
  {{- include "wardwatch.metadata" (list $ (print "loadtest-" (sha256sum $spec | trunc 6))) | nindent 2 }}
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "wardwatch.selector" (list $ "loadtest") | nindent 8 }}
    spec:
      {{- $spec | nindent 6 }}
{{- end }}
{{- end }}
