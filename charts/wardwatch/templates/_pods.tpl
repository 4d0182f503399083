{{/* What every pod's spec has. Takes the root and a user id. */}}
{{- define "wardwatch.pod" -}}
automountServiceAccountToken: false
{{- /* Their names would begin with WARDWATCH_, like the settings. */}}
enableServiceLinks: false
securityContext:
  runAsNonRoot: {{ ne (last .) 0 }}
  runAsUser: {{ last . }}
  runAsGroup: {{ last . }}
  fsGroup: {{ last . }}
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
{{- with (first .).Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "wardwatch.image" -}}
{{- $image := (first .).Values.image -}}
{{ $image.repository }}{{ last . }}:{{ $image.tag | default (first .).Chart.AppVersion }}
{{- end }}

{{/* What every container has. Takes root and resources, and perhaps image and capabilities. */}}
{{- define "wardwatch.container" -}}
image: {{ .image | default (include "wardwatch.image" (list .root "")) | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
resources: {{ toJson .resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  readOnlyRootFilesystem: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]{{ with .capabilities }}, add: {{ toJson . }}{{ end }}}
{{- end }}

{{/* Takes a map. Numbers, lists and maps become JSON, which is how the settings read them. */}}
{{- define "wardwatch.settings" -}}
{{- range $name, $value := . }}
- name: WARDWATCH_{{ $name }}
  value: {{ ternary $value (toJson $value) (kindIs "string" $value) | replace "$" "$$" | quote }}
{{- end }}
{{- end }}

{{- define "wardwatch.gatewayAddress" -}}
{{ include "wardwatch.host" (list . "gateway") }}:{{ .Values.gateway.ports.ingest }}
{{- end }}

{{/*
The spec of a pod that runs once, as an administrator of the site in $SITE. Only its first container has the services'
certificate. Takes root, site, resources and command, and perhaps image.
*/}}
{{- define "wardwatch.visitor" -}}
{{- $address := include "wardwatch.gatewayAddress" .root -}}
{{ include "wardwatch.pod" (list .root 10001) }}
restartPolicy: Never
initContainers:
  - name: enrol
    {{- include "wardwatch.container" (omit . "image") | nindent 4 }}
    command: [bash, -euo, pipefail, -c]
    args:
      - |
        {{- .root.Files.Get "files/enrol.sh" | nindent 8 }}
    env:
      - {name: WARDWATCH_ADDRESS, value: {{ quote $address }}}
      - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
      - {name: SITE, value: {{ quote .site }}}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: tls, mountPath: /etc/wardwatch/tls, readOnly: true}
containers:
  - name: main
    {{- include "wardwatch.container" . | nindent 4 }}
    {{- toYaml .command | nindent 4 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
volumes:
  - {name: tmp, emptyDir: {sizeLimit: 512Mi}}
  - {name: tls, secret: {secretName: {{ include "wardwatch.serviceSecret" .root }}, defaultMode: 0440}}
{{- end }}
