{{- with .Values.sensor }}
{{- if .enabled }}
{{- $this := list $ "sensor" }}
{{- $env := dict "HOME" "/var/lib/wardwatch" "ADDRESS" (include "wardwatch.gatewayAddress" $) }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "wardwatch.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wardwatch.selector" $this | nindent 8 }}
    spec:
      {{- /* Root, because Kubernetes passes capabilities to no other user. */}}
      {{- include "wardwatch.pod" (list $ 0) | nindent 6 }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      initContainers:
        - name: enrol
          {{- include "wardwatch.container" (dict "root" $ "resources" .resources) | nindent 10 }}
          command: [sh, -c, 'test -e "$WARDWATCH_HOME/credentials/sensor/tls.crt" || wardwatch enrol "/tokens/$NODE"']
          env:
            {{- include "wardwatch.settings" $env | trim | nindent 12 }}
            - {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
          volumeMounts:
            - {name: home, mountPath: /var/lib/wardwatch}
            - {name: tokens, mountPath: /tokens, readOnly: true}
      containers:
        - name: sensor
          {{- include "wardwatch.container" (dict "root" $ "resources" .resources "capabilities" (list "NET_RAW")) | nindent 10 }}
          args: [sensor, --interface, {{ quote .interface }}]
          env:
            {{- include "wardwatch.settings" $env | trim | nindent 12 }}
          volumeMounts:
            - {name: home, mountPath: /var/lib/wardwatch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: home, hostPath: {path: {{ quote .hostPath }}, type: DirectoryOrCreate}}
        - {name: tmp, emptyDir: {sizeLimit: 256Mi}}
        - {name: tokens, secret: {secretName: {{ quote .tokenSecret }}, defaultMode: 0400, optional: true}}
{{- end }}
{{- end }}
