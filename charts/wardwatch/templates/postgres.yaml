{{- if not .Values.database.secret }}
{{- $this := list . "postgres" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  serviceName: {{ include "wardwatch.name" . }}-postgres
  selector:
    matchLabels:
      {{- include "wardwatch.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wardwatch.selector" $this | nindent 8 }}
    spec:
      {{- include "wardwatch.pod" (list . 999) | nindent 6 }}
      containers:
        - name: postgres
          {{- include "wardwatch.container" (merge (dict "root" .) (pick .Values.postgres "image" "resources")) | nindent 10 }}
          command: [bash, -euc]
          args:
            - |
              {{- .Files.Get "files/postgres.sh" | nindent 14 }}
          env:
            - {name: PGDATA, value: /volume/data}
            - {name: PGHOST, value: /tmp}
          ports:
            - {name: postgres, containerPort: 5432}
          {{- /* No liveness probe: to restart a server that is recovering would only make it begin again. */}}
          readinessProbe: {exec: {command: [pg_isready, --quiet]}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 5}
          volumeMounts:
            - {name: data, mountPath: /volume}
            - {name: tmp, mountPath: /tmp}
            - {name: secret, mountPath: /etc/wardwatch/postgres, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: 16Mi}}
        - {name: secret, secret: {secretName: {{ include "wardwatch.databaseSecret" . }}, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ .Values.postgres.storage }}}}
        {{- with .Values.postgres.storageClassName }}
        storageClassName: {{ quote . }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  selector:
    {{- include "wardwatch.selector" $this | nindent 4 }}
  ports:
    - {name: postgres, port: 5432}
{{- end }}
