{{/* Triton starts before the detector and stops after it. It listens on loopback, for the one certificate. */}}
{{- define "wardwatch.triton" -}}
{{- $resources := deepCopy .Values.triton.resources -}}
{{- if .Values.gpu.enabled -}}
  {{- $_ := merge $resources (dict "limits" (dict .Values.gpu.resource .Values.gpu.count)) -}}
{{- end -}}
- name: pair
  {{- include "wardwatch.container" (dict "root" . "resources" .Values.defaults.resources) | nindent 2 }}
  command: [python, -m, wardwatch.detector.pairing, /etc/wardwatch/triton]
  volumeMounts:
    - {name: tmp, mountPath: /tmp}
    - {name: pairing, mountPath: /etc/wardwatch/triton}
- name: triton
  restartPolicy: Always
  {{- include "wardwatch.container" (dict "root" . "image" .Values.triton.image "resources" $resources) | nindent 2 }}
  command:
    - tritonserver
    - --model-repository=/models
    - --model-control-mode=explicit
    - --disable-auto-complete-config
    - --allow-http=false
    - --allow-metrics=false
    - --exit-timeout-secs=5
    - --grpc-address=127.0.0.1
    - --grpc-port=8001
    - --grpc-use-ssl-mutual=true
    - --grpc-root-cert=/etc/wardwatch/triton/ca.crt
    - --grpc-server-cert=/etc/wardwatch/triton/tls.crt
    - --grpc-server-key=/etc/wardwatch/triton/tls.key
    {{- with .Values.telemetry.tritonEndpoint }}
    - --trace-config=mode=opentelemetry
    - --trace-config=level=TIMESTAMPS
    - --trace-config=rate=0
    - --trace-config=opentelemetry,resource=service.name=triton
    - {{ print "--trace-config=opentelemetry,url=" . | quote }}
    {{- end }}
  env:
    - {name: HOME, value: /tmp}
    {{- if not .Values.gpu.enabled }}
    {{- /* NVIDIA's image asks for all GPUs, and NVIDIA's runtime would grant them. */}}
    - {name: NVIDIA_VISIBLE_DEVICES, value: void}
    {{- end }}
  volumeMounts:
    - {name: triton, mountPath: /tmp, subPath: tmp}
    - {name: triton, mountPath: /models, subPath: models, readOnly: true}
    - {name: shm, mountPath: /dev/shm}
    - {name: pairing, mountPath: /etc/wardwatch/triton, readOnly: true}
{{- end }}
