{{- if .Values.certificates.certManager }}
{{- $name := include "wardwatch.name" . }}
{{- $names := include "wardwatch.serverNames" . | fromJson }}
{{- if not .Values.certificates.authoritySecret }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "wardwatch.metadata" (list . "root") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "wardwatch.metadata" (list . "authority") | nindent 2 }}
spec:
  isCA: true
  commonName: Wardwatch authority
  duration: 175200h
  secretName: {{ include "wardwatch.authoritySecret" . }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: {{ $name }}-root}
{{- end }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "wardwatch.metadata" (list . "authority") | nindent 2 }}
spec:
  ca: {secretName: {{ include "wardwatch.authoritySecret" . }}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "wardwatch.metadata" (list . "tls") | nindent 2 }}
spec:
  commonName: wardwatch
  duration: {{ mul .Values.certificates.days 24 }}h
  secretName: {{ include "wardwatch.serviceSecret" . }}
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Never}
  usages: [digital signature, server auth, client auth]
  uris: [spiffe://wardwatch/site/_/role/service/name/wardwatch]
  dnsNames: {{ toJson $names.dns }}
  ipAddresses: {{ toJson $names.ips }}
  issuerRef: {kind: Issuer, name: {{ $name }}-authority}
{{- end }}
