# Every optional part that can be on at once.
image: {repository: registry.example.org/wardwatch, tag: "1.2", pullSecrets: [registry]}
defaults:
  replicas: 2
  settings: {RETENTION_DAYS: 90, MAX_DEVICES: 2000000, NETWORKS: [198.51.100.0/24]}
  nodeSelector: {pool: security}
  tolerations: [{key: security, operator: Exists}]
  priorityClassName: high
ingest:
  autoscaling: {enabled: true}
  egress: [{to: [{ipBlock: {cidr: 192.0.2.0/24}}], ports: [{port: 9000}]}]
likelihood: {replicas: 0, disruptionBudget: {enabled: false}}
console:
  secrets: [issuer]
  settings: {OIDC_AUTHORITY: /etc/wardwatch/secrets/issuer/ca.crt}
  env: [{name: HTTPS_PROXY, value: "http://proxy.example.org:3128"}]
gpu: {enabled: true}
database: {secret: database, port: 6432}
gateway: {type: LoadBalancer, host: 192.0.2.10, sourceRanges: [10.0.0.0/8]}
web:
  host: wardwatch.example.org
  certificateSecret: web
  proxies: [10.244.0.0/16]
  ingress: {enabled: true, className: nginx, tlsSecret: web}
  oidc: {issuer: "https://login.example.org/realm", clientId: wardwatch, secret: oidc, roles: {soc: ["analyst:site-a"]}}
outputs:
  siem: {url: "tls://siem.example.org:6514", site: "*", tlsSecret: siem, clientTls: true}
  on_call: {url: "https://pager.example.org/hook", site: site-a, minSeverity: high, signingSecret: pager}
certificates: {certManager: true}
keysSecret: keys
fabric: {enabled: true, peer: "peer.example.org:7051", mspId: SiteA, secret: fabric, clientTls: true}
chaincode: {enabled: true, secret: chaincode}
networkPolicy: {outside: [{ipBlock: {cidr: 10.9.0.0/16}}]}
telemetry:
  otlpEndpoint: http://collector.monitoring:4317
  tritonEndpoint: http://collector.monitoring:4318/v1/traces
  serviceMonitor: {enabled: true, labels: {release: prometheus}}
  alerts: {enabled: true}
  dashboard: {enabled: true}
sensor: {enabled: true, interface: eth1, tokenSecret: tokens}
loadtest: {enabled: true}
