# docs/chart.md explains how these fit together. Unknown keys are refused.

image:
  repository: localhost/wardwatch # as `make images` names it; the load test adds -load
  tag: "" # default: the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: [] # names

clusterDomain: cluster.local
paused: false # runs the database alone, as a restore needs

# What every service gets. The seven blocks below take the same keys: maps are merged, and lists replaced.
defaults:
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, minReplicas: 2, maxReplicas: 6, cpuPercent: 80}
  disruptionBudget: {enabled: true, maxUnavailable: 1}
  scratch: 256Mi # the size of /tmp
  settings: {} # WARDWATCH_ variables without the prefix, such as RETENTION_DAYS: 90
  secrets: [] # names of Secrets, each mounted at /etc/wardwatch/secrets/NAME
  env: [] # further variables, as in a pod
  egress: [] # further NetworkPolicy rules
  podAnnotations: {}
  priorityClassName: ""
  nodeSelector: {}
  tolerations: []
  affinity: {}

ingest:
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 4Gi}
knowledge: {}
detector: {}
likelihood: {}
aggregator:
  resources:
    limits: {memory: 2Gi}
ledger: {}
console:
  scratch: 2Gi # uploads
  resources:
    limits: {memory: 2Gi}

triton:
  enabled: true # false: the detector runs graphs itself, with ONNX Runtime
  image: nvcr.io/nvidia/tritonserver:24.10-py3
  resources:
    requests: {cpu: 100m, memory: 512Mi}
    limits: {memory: 4Gi}

gpu:
  enabled: false
  count: 1 # for each detector pod
  resource: nvidia.com/gpu
  runtimeClassName: nvidia # "" where NVIDIA's runtime is the nodes' default
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

database:
  # A Secret whose key `url` is postgresql://USER:PASSWORD@HOST/NAME?sslmode=verify-full&sslrootcert=...
  # Its key `ca.crt`, if any, appears as /etc/wardwatch/database/ca.crt. Without it, the chart runs `postgres`.
  secret: ""
  port: 5432 # of that server, for the NetworkPolicies

postgres: # one server on one volume, for a trial
  image: docker.io/library/postgres:15-bookworm
  storage: 20Gi
  storageClassName: "" # default: the cluster's
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

# The way in for sensors, sites and the command line. It passes TCP through, so mutual TLS ends at the services.
gateway:
  type: ClusterIP # or LoadBalancer or NodePort
  host: "" # the name or address that they dial; it goes into tokens. Default: the Service's name in the cluster
  ports: {ingest: 7443, ledger: 7447, aggregator: 7448} # with NodePort, also the nodes' ports
  sourceRanges: [] # CIDRs that a LoadBalancer admits
  annotations: {}

web: # the console's pages
  host: "" # the name in browsers
  certificateSecret: "" # default: the services' own certificate
  proxies: [] # CIDRs whose X-Forwarded-For is believed
  ingress:
    enabled: false
    className: ""
    tlsSecret: "" # default: the controller's certificate
    annotations: {nginx.ingress.kubernetes.io/backend-protocol: HTTPS, nginx.ingress.kubernetes.io/proxy-body-size: 512m}
  oidc:
    issuer: ""
    clientId: ""
    secret: "" # a Secret with the key `client-secret`
    roles: {} # such as {soc: ["analyst:site-a"]}

# Where incidents are sent, by name. See docs/outputs.md.
outputs: {}
#  siem:
#    url: tls://siem.example.org:6514
#    site: "*" # or one site's name
#    format: cef
#    minSeverity: medium
#    framing: length
#    signingSecret: "" # for a webhook: a Secret with the key `secret`
#    tlsSecret: "" # a Secret with the server's ca.crt. Default: the public authorities
#    clientTls: false # whether that Secret also has tls.crt and tls.key for the server

certificates: # By default Helm makes both, and keeps them.
  certManager: false
  authoritySecret: "" # tls.crt and tls.key of a root authority for Wardwatch alone
  serviceSecret: "" # ca.crt, tls.crt and tls.key
  days: 730 # of the services' certificate. Helm renews it at the first upgrade after half of that

keysSecret: "" # ledger-key.pem (Ed25519), metrics-token and first-password. By default Helm makes it, and keeps it

fabric: # an existing network, in place of the embedded ledger
  enabled: false
  peer: "" # HOST:PORT
  mspId: ""
  channel: wardwatch
  chaincode: wardwatch
  serverName: ""
  secret: "" # identity.crt, identity.key and the peer's ca.crt
  clientTls: false # whether the Secret also has tls.crt and tls.key for the peer

chaincode: # the contract, for your peers to dial at RELEASE-chaincode:9999
  enabled: false
  secret: "" # the folder `service` from `wardwatch ledger package`
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}

networkPolicy:
  enabled: true
  # Lists of NetworkPolicy peers. An empty list is anywhere, on the ports concerned only.
  gateway: [] # who may reach the gateway
  web: [] # the console
  metrics: [{namespaceSelector: {}}]
  chaincode: []
  dns: []
  outside: [] # where an external database, the outputs, the collector, the Fabric peer and the OIDC issuer are

telemetry:
  otlpEndpoint: "" # gRPC, such as http://collector.monitoring:4317
  tritonEndpoint: "" # Triton exports over HTTP: http://collector.monitoring:4318/v1/traces
  serviceMonitor: {enabled: false, interval: 30s, labels: {}}
  alerts: {enabled: false, labels: {}}
  dashboard: {enabled: false, labels: {grafana_dashboard: "1"}}

sensor: # on nodes that have a mirror port. It uses their network, as root with NET_RAW alone
  enabled: false
  interface: ""
  tokenSecret: "" # one enrolment token for each node, under the node's name
  hostPath: /var/lib/wardwatch-sensor # credentials and spool
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}

loadtest: # a Locust job. It runs again whenever one of these values changes
  enabled: false
  site: loadtest # which is left with its incidents and devices
  classes: [Ward, Flood]
  users: 20
  devices: 250 # behind each `Ward`
  seconds: 120
  resources:
    requests: {cpu: 250m, memory: 512Mi}
    limits: {memory: 2Gi}
