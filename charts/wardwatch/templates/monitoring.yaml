{{- /* The ServiceMonitor gives every series the labels `installation` and `component`, which rules and panels go by. */}}
{{- $installation := print .Release.Namespace "/" .Release.Name }}
{{- with .Values.telemetry.serviceMonitor }}
{{- if .enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- merge (include "wardwatch.metadata" (list $ "metrics") | fromYaml) (pick . "labels") | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "wardwatch.release" $ | nindent 6 }}
  endpoints:
    - port: metrics
      interval: {{ .interval }}
      authorization: {credentials: {name: {{ include "wardwatch.keysSecret" $ }}, key: metrics-token}}
      relabelings:
        - {action: replace, targetLabel: installation, replacement: {{ quote $installation }}}
        - {action: replace, targetLabel: component, sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component]}
{{- end }}
{{- end }}
{{- with .Values.telemetry.alerts }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- merge (include "wardwatch.metadata" (list $ "alerts") | fromYaml) (pick . "labels") | toYaml | nindent 2 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | replace "INSTALLATION" $installation | nindent 2 }}
{{- end }}
{{- end }}
{{- with .Values.telemetry.dashboard }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- merge (include "wardwatch.metadata" (list $ "dashboard") | fromYaml) (pick . "labels") | toYaml | nindent 2 }}
data:
  wardwatch.json: {{ $.Files.Get "files/dashboard.yaml" | fromYaml | toJson | quote }}
{{- end }}
{{- end }}
