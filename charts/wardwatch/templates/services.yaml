{{- $services := include "wardwatch.services" . | fromJson }}
{{- $keys := include "wardwatch.keysSecret" . }}
{{- range $name, $service := $services }}
{{- $this := list $ $name }}
{{- $probePort := add $service.port 100 }}
{{- $scales := and $service.autoscaling.enabled (not $.Values.paused) }}
{{- $triton := and (eq $name "detector") $.Values.triton.enabled }}
{{- $gpu := and $triton $.Values.gpu.enabled }}

{{- /* The settings, and the Secrets under /etc/wardwatch, that this service has. */}}
{{- $settings := dict
  "LISTEN" (print "0.0.0.0:" $service.port)
  "PROBE_LISTEN" (print "0.0.0.0:" $probePort)
  "CREDENTIALS" "/etc/wardwatch/tls" }}
{{- $secrets := dict
  "tls" (dict "secretName" (include "wardwatch.serviceSecret" $))
  "database" (dict "secretName" (include "wardwatch.databaseSecret" $) "optional" true
    "items" (list (dict "key" "ca.crt" "path" "ca.crt"))) }}
{{- range $service.calls }}
  {{- $_ := set $settings (print "PEERS__" (upper .)) (print (include "wardwatch.host" (list $ .)) ".:" (get $services .).port) }}
{{- end }}
{{- range $service.secrets }}
  {{- $_ := set $secrets (print "secrets/" .) (dict "secretName" .) }}
{{- end }}
{{- if eq $name "ingest" }}
  {{- $_ := set $secrets "authority" (dict "secretName" (include "wardwatch.authoritySecret" $)) }}
  {{- $_ := merge $settings (dict
    "AUTHORITY" "/etc/wardwatch/authority"
    "ADDRESS" (print (include "wardwatch.publicHost" $) ":" $.Values.gateway.ports.ingest)
    "PUBLIC_PORTS" (omit $.Values.gateway.ports "ingest")) }}
  {{- range $output, $_ := $.Values.outputs }}
    {{- $fields := dict "URL" .url "SITE" .site "FORMAT" .format "MIN_SEVERITY" .minSeverity "FRAMING" .framing }}
    {{- $folder := print "/etc/wardwatch/outputs/" $output }}
    {{- if .tlsSecret }}
      {{- $_ := set $secrets (print "outputs/" $output) (dict "secretName" .tlsSecret) }}
      {{- $_ := set $fields "AUTHORITY" (print $folder "/ca.crt") }}
    {{- end }}
    {{- if .clientTls }}
      {{- $_ := merge $fields (dict "CERTIFICATE" (print $folder "/tls.crt") "KEY" (print $folder "/tls.key")) }}
    {{- end }}
    {{- range $field, $value := $fields }}
      {{- if $value }}{{ $_ := set $settings (print "OUTPUTS__" (upper $output) "__" $field) $value }}{{ end }}
    {{- end }}
  {{- end }}
{{- else if $triton }}
  {{- $_ := merge $settings (dict "TRITON" "127.0.0.1:8001" "TRITON_CREDENTIALS" "/etc/wardwatch/triton") }}
{{- else if and (eq $name "ledger") $.Values.fabric.enabled }}
  {{- with $.Values.fabric }}
    {{- $_ := set $secrets "fabric" (dict "secretName" .secret) }}
    {{- $_ := merge $settings (dict
      "FABRIC_PEER" .peer "FABRIC_MSP_ID" .mspId "FABRIC_SERVER_NAME" .serverName
      "FABRIC_CHANNEL" .channel "FABRIC_CHAINCODE" .chaincode
      "FABRIC_CERTIFICATE" "/etc/wardwatch/fabric/identity.crt"
      "FABRIC_KEY" "/etc/wardwatch/fabric/identity.key"
      "FABRIC_TLS_AUTHORITY" "/etc/wardwatch/fabric/ca.crt") }}
    {{- if .clientTls }}
      {{- $_ := merge $settings (dict
        "FABRIC_TLS_CERTIFICATE" "/etc/wardwatch/fabric/tls.crt" "FABRIC_TLS_KEY" "/etc/wardwatch/fabric/tls.key") }}
    {{- end }}
  {{- end }}
{{- else if eq $name "ledger" }}
  {{- $_ := set $secrets "ledger" (dict "secretName" $keys "items" (list (dict "key" "ledger-key.pem" "path" "key.pem"))) }}
  {{- $_ := set $settings "LEDGER_KEY" "/etc/wardwatch/ledger/key.pem" }}
{{- else if eq $name "console" }}
  {{- with $.Values.web }}
    {{- $_ := merge $settings (dict "CONSOLE_LISTEN" "0.0.0.0:8080" "CONSOLE_PROXIES" .proxies) }}
    {{- with .host }}{{ $_ := set $settings "CONSOLE_URL" (print "https://" .) }}{{ end }}
    {{- with .certificateSecret }}
      {{- $_ := set $secrets "web" (dict "secretName" .) }}
      {{- $_ := set $settings "CONSOLE_CERTIFICATE" "/etc/wardwatch/web" }}
    {{- end }}
    {{- if .oidc.issuer }}
      {{- $_ := merge $settings (dict "OIDC_ISSUER" .oidc.issuer "OIDC_CLIENT_ID" .oidc.clientId "OIDC_ROLES" .oidc.roles) }}
    {{- end }}
  {{- end }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  {{- if not $scales }}
  replicas: {{ ternary 0 $service.replicas $.Values.paused }}
  {{- end }}
  strategy:
    {{- /* A spare GPU cannot be counted on. */}}
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ ternary 1 0 $gpu }}}
  selector:
    matchLabels:
      {{- include "wardwatch.selector" $this | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "wardwatch.selector" $this | nindent 8 }}
        wardwatch/role: {{ ternary "public" "internal" (hasKey $.Values.gateway.ports $name) }}
      annotations: {{ toJson $service.podAnnotations }}
    spec:
      {{- include "wardwatch.pod" (list $ 10001) | nindent 6 }}
      {{- range $key := list "priorityClassName" "nodeSelector" "affinity" }}
      {{- with get $service $key }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with concat $service.tolerations (ternary $.Values.gpu.tolerations list $gpu) }}
      tolerations: {{ toJson . }}
      {{- end }}
      {{- with and $gpu $.Values.gpu.runtimeClassName }}
      runtimeClassName: {{ quote . }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "wardwatch.selector" $this | nindent 14 }}
      {{- if $triton }}
      initContainers:
        {{- include "wardwatch.triton" $ | nindent 8 }}
      {{- end }}
      containers:
        - name: {{ $name }}
          {{- include "wardwatch.container" (dict "root" $ "resources" $service.resources) | nindent 10 }}
          args: [serve, {{ $name }}]
          env:
            {{- include "wardwatch.settings" (mergeOverwrite $settings $service.settings) | trim | nindent 12 }}
            - name: WARDWATCH_DATABASE_URL
              valueFrom: {secretKeyRef: {name: {{ include "wardwatch.databaseSecret" $ }}, key: url}}
            - name: WARDWATCH_METRICS_TOKEN
              valueFrom: {secretKeyRef: {name: {{ $keys }}, key: metrics-token}}
            {{- range $output, $_ := ternary $.Values.outputs dict (eq $name "ingest") }}
            {{- with .signingSecret }}
            - name: WARDWATCH_OUTPUTS__{{ upper $output }}__SECRET
              valueFrom: {secretKeyRef: {name: {{ . }}, key: secret}}
            {{- end }}
            {{- end }}
            {{- if eq $name "console" }}
            - name: WARDWATCH_CONSOLE_FIRST_PASSWORD
              valueFrom: {secretKeyRef: {name: {{ $keys }}, key: first-password}}
            {{- if $.Values.web.oidc.issuer }}
            - name: WARDWATCH_OIDC_CLIENT_SECRET
              valueFrom: {secretKeyRef: {name: {{ $.Values.web.oidc.secret }}, key: client-secret}}
            {{- end }}
            {{- end }}
            {{- with $.Values.telemetry.otlpEndpoint }}
            - {name: OTEL_EXPORTER_OTLP_ENDPOINT, value: {{ quote . }}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: OTEL_RESOURCE_ATTRIBUTES, value: "k8s.namespace.name={{ $.Release.Namespace }},k8s.pod.name=$(POD)"}
            {{- end }}
            {{- range $service.env }}
            - {{ toJson . }}
            {{- end }}
          ports:
            - {name: {{ $name }}, containerPort: {{ $service.port }}}
            - {name: probes, containerPort: {{ $probePort }}}
            {{- if eq $name "console" }}
            - {name: web, containerPort: 8080}
            {{- end }}
          startupProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 150}
          livenessProbe: {httpGet: {path: /healthz, port: probes}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6}
          readinessProbe: {httpGet: {path: /readyz, port: probes}, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 3}
          lifecycle:
            {{- /* Time for the nodes to stop sending it new connections. */}}
            preStop: {sleep: {seconds: 3}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- range $path, $_ := $secrets }}
            - {name: secret-{{ sha256sum $path | trunc 8 }}, mountPath: /etc/wardwatch/{{ $path }}, readOnly: true}
            {{- end }}
            {{- if $triton }}
            - {name: pairing, mountPath: /etc/wardwatch/triton, readOnly: true}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {sizeLimit: {{ $service.scratch }}}}
        {{- range $path, $secret := $secrets }}
        - {name: secret-{{ sha256sum $path | trunc 8 }}, secret: {{ set $secret "defaultMode" 0440 | toJson }}}
        {{- end }}
        {{- if $triton }}
        - {name: pairing, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
        - {name: triton, emptyDir: {sizeLimit: 4Gi}}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  {{- if ne $name "console" }}
  {{- /* Callers learn every pod's address and spread their calls. One address would tie each caller to one pod. */}}
  clusterIP: None
  {{- end }}
  selector:
    {{- include "wardwatch.selector" $this | nindent 4 }}
  ports:
    {{- if eq $name "console" }}
    - {name: web, port: 443, targetPort: web, appProtocol: https}
    {{- else }}
    - {name: api, port: {{ $service.port }}, appProtocol: tls}
    {{- end }}
    - {name: metrics, port: {{ $probePort }}}
{{- if $service.disruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  maxUnavailable: {{ $service.disruptionBudget.maxUnavailable }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "wardwatch.selector" $this | nindent 6 }}
{{- end }}
{{- if $scales }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "wardwatch.metadata" $this | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "wardwatch.name" $ }}-{{ $name }}}
  minReplicas: {{ $service.autoscaling.minReplicas }}
  maxReplicas: {{ $service.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource: {name: cpu, target: {type: Utilization, averageUtilization: {{ $service.autoscaling.cpuPercent }}}}
{{- end }}
{{- end }}
