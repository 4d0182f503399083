{{- with .Values.gateway }}
apiVersion: v1
kind: Service
metadata:
  {{- include "wardwatch.metadata" (list $ "gateway") | nindent 2 }}
  annotations: {{ toJson .annotations }}
spec:
  type: {{ .type }}
  {{- with .sourceRanges }}
  loadBalancerSourceRanges: {{ toJson . }}
  {{- end }}
  selector:
    {{- include "wardwatch.release" $ | nindent 4 }}
    wardwatch/role: public
  ports:
    {{- /* One address serves three Deployments: a port leads only to the pods that have a port of its name. */}}
    {{- range $name, $port := .ports }}
    - name: {{ $name }}
      port: {{ $port }}
      targetPort: {{ $name }}
      {{- if eq $.Values.gateway.type "NodePort" }}
      nodePort: {{ $port }}
      {{- end }}
    {{- end }}
{{- end }}
