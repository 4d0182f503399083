{{- /* Values that the schema admits one by one, but that contradict each other. */ -}}
{{- $v := .Values -}}
{{- if gt (len (include "wardwatch.name" .)) 40 -}}
  {{- fail "the release's name is too long: use at most 30 characters" -}}
{{- end -}}
{{- if and $v.gpu.enabled (not $v.triton.enabled) -}}
  {{- fail "gpu.enabled needs triton.enabled" -}}
{{- end -}}
{{- with $v.certificates -}}
  {{- if and .serviceSecret .certManager -}}
    {{- fail "give certificates.serviceSecret or certificates.certManager, not both" -}}
  {{- else if and .serviceSecret (not .authoritySecret) -}}
    {{- fail "certificates.serviceSecret needs certificates.authoritySecret, with which sensors are enrolled" -}}
  {{- else if and .authoritySecret (not (or .serviceSecret .certManager)) -}}
    {{- fail "certificates.authoritySecret needs certificates.serviceSecret or certificates.certManager" -}}
  {{- end -}}
{{- end -}}
{{- with $v.gateway -}}
  {{- if and (ne .type "ClusterIP") (not .host) -}}
    {{- fail "gateway.host must be the name or address that sensors will dial" -}}
  {{- else if and .sourceRanges (ne .type "LoadBalancer") -}}
    {{- fail "gateway.sourceRanges needs gateway.type LoadBalancer; see also networkPolicy.gateway" -}}
  {{- else if ne (len (uniq (values .ports))) (len .ports) -}}
    {{- fail "gateway.ports must differ from each other" -}}
  {{- else if and (eq .type "NodePort") (lt (min .ports.ingest .ports.ledger .ports.aggregator) 30000) -}}
    {{- fail "with NodePort, gateway.ports must be node ports, such as 30443, 30447 and 30448" -}}
  {{- end -}}
{{- end -}}
{{- if and (or $v.web.ingress.enabled $v.web.oidc.issuer) (not $v.web.host) -}}
  {{- fail "web.ingress and web.oidc need web.host" -}}
{{- end -}}
{{- if and $v.web.oidc.issuer (not (and $v.web.oidc.clientId $v.web.oidc.secret)) -}}
  {{- fail "web.oidc.issuer needs web.oidc.clientId and web.oidc.secret" -}}
{{- end -}}
{{- if and $v.fabric.enabled (not (and $v.fabric.peer $v.fabric.mspId $v.fabric.secret)) -}}
  {{- fail "fabric.enabled needs fabric.peer, fabric.mspId and fabric.secret" -}}
{{- else if and $v.fabric.peer (not $v.fabric.enabled) -}}
  {{- fail "fabric.peer needs fabric.enabled, or the embedded ledger would be used" -}}
{{- end -}}
{{- if and $v.chaincode.enabled (not $v.chaincode.secret) -}}
  {{- fail "chaincode.enabled needs chaincode.secret" -}}
{{- end -}}
{{- if and $v.sensor.enabled (not (and $v.sensor.interface $v.sensor.tokenSecret)) -}}
  {{- fail "sensor.enabled needs sensor.interface and sensor.tokenSecret" -}}
{{- end -}}
{{- if and $v.telemetry.tritonEndpoint (not $v.telemetry.otlpEndpoint) -}}
  {{- fail "telemetry.tritonEndpoint needs telemetry.otlpEndpoint" -}}
{{- end -}}
{{- range $name, $service := include "wardwatch.services" . | fromJson -}}
  {{- if gt $service.autoscaling.minReplicas $service.autoscaling.maxReplicas -}}
    {{- fail (print $name ".autoscaling.minReplicas is above maxReplicas") -}}
  {{- end -}}
{{- end -}}
