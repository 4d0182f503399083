{{- with .Values.chaincode }}
{{- if .enabled }}
{{- $this := list $ "chaincode" }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  replicas: {{ .replicas }}
  selector:
    matchLabels:
      {{- include "wardwatch.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wardwatch.selector" $this | nindent 8 }}
    spec:
      {{- include "wardwatch.pod" (list $ 10001) | nindent 6 }}
      containers:
        - name: chaincode
          {{- include "wardwatch.container" (dict "root" $ "resources" .resources) | nindent 10 }}
          command: [wardwatch, ledger, chaincode, /etc/wardwatch/chaincode, --listen, "0.0.0.0:9999"]
          ports:
            - {name: chaincode, containerPort: 9999}
          readinessProbe: {tcpSocket: {port: chaincode}, periodSeconds: 5}
          volumeMounts:
            - {name: secret, mountPath: /etc/wardwatch/chaincode, readOnly: true}
      volumes:
        - {name: secret, secret: {secretName: {{ quote .secret }}, defaultMode: 0440}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "wardwatch.selector" $this | nindent 4 }}
  ports:
    - {name: chaincode, port: 9999}
{{- end }}
{{- end }}
