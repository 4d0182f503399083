{{- /* Each is made once and then read back from the cluster. Like the database's volume, they outlast the release. */}}
{{- define "wardwatch.kept" -}}
{{- $ := first . -}}
{{ (lookup "v1" "Secret" $.Release.Namespace (print (include "wardwatch.name" $) "-" (last .))).data | default dict | toJson }}
{{- end }}

{{- define "wardwatch.secret" }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "wardwatch.metadata" (initial .) | nindent 2 }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- toYaml (last .) | nindent 2 }}
{{- end }}

{{- if not (or .Values.certificates.certManager .Values.certificates.serviceSecret) }}
  {{- $authority := include "wardwatch.kept" (list . "authority") | fromJson }}
  {{- if not $authority }}
    {{- $made := genCAWithKey "Wardwatch authority" 7300 (genPrivateKey "ecdsa") }}
    {{- $authority = dict "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
  {{- end }}
  {{- include "wardwatch.secret" (list . "authority" $authority) }}

  {{- $tls := include "wardwatch.kept" (list . "tls") | fromJson }}
  {{- $names := include "wardwatch.serverNames" . | fromJson }}
  {{- $days := int .Values.certificates.days }}
  {{- $terms := list $names $days (get $authority "tls.crt") | toJson | sha256sum | b64enc }}
  {{- $today := now | unixEpoch | int }}
  {{- if or (ne (get $tls "terms") $terms) (gt $today (get $tls "renew-after" | b64dec | int)) }}
    {{- /* The key stays, so that a pod never reads a certificate and a key that do not match. */}}
    {{- $key := get $tls "tls.key" | b64dec | default (genPrivateKey "ecdsa") }}
    {{- $signer := buildCustomCert (get $authority "tls.crt") (get $authority "tls.key") }}
    {{- $made := genSignedCertWithKey "wardwatch" $names.ips $names.dns $days $signer $key }}
    {{- $tls = dict "ca.crt" (get $authority "tls.crt") "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $key)
      "terms" $terms "renew-after" (add $today (mul $days 43200) | toString | b64enc) }}
  {{- end }}
  {{- include "wardwatch.secret" (list . "tls" $tls) }}
{{- end }}

{{- if not .Values.keysSecret }}
  {{- $made := dict
    "ledger-key.pem" (genPrivateKey "ed25519" | b64enc)
    "metrics-token" (randAlphaNum 40 | b64enc)
    "first-password" (randAlphaNum 24 | b64enc) }}
  {{- include "wardwatch.secret" (list . "keys" (merge (include "wardwatch.kept" (list . "keys") | fromJson) $made)) }}
{{- end }}

{{- if not .Values.database.secret }}
  {{- $postgres := include "wardwatch.kept" (list . "postgres") | fromJson }}
  {{- if not $postgres }}
    {{- $host := include "wardwatch.host" (list . "postgres") }}
    {{- $password := randAlphaNum 40 }}
    {{- $signer := genCAWithKey "Wardwatch database" 7300 (genPrivateKey "ecdsa") }}
    {{- $made := genSignedCertWithKey "postgres" nil (list $host) 7300 $signer (genPrivateKey "ecdsa") }}
    {{- $url := printf "postgresql://wardwatch:%s@%s/wardwatch?sslmode=verify-full&sslrootcert=%s"
      $password $host "/etc/wardwatch/database/ca.crt" }}
    {{- $postgres = dict "url" (b64enc $url) "password" (b64enc $password)
      "ca.crt" (b64enc $signer.Cert) "tls.crt" (b64enc $made.Cert) "tls.key" (b64enc $made.Key) }}
  {{- end }}
  {{- include "wardwatch.secret" (list . "postgres" $postgres) }}
{{- end }}
