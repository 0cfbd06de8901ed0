image:
  # Build it from deploy/Dockerfile, and push it where the cluster can pull it.
  repository: tenantry
  # By default the chart's appVersion.
  tag: ""
  pullSecrets: []

# Tenantry's configuration, as text (--set-file config=tenantry.yaml) or as a map. Required.
config: null
# Files to put beside it, such as Rego policies, by name.
files: {}

# The Secret that holds PostgreSQL's URL.
database:
  secret: tenantry-database
  key: url

# Secrets that every pod gets, each as the folder /run/tenantry/<name>.
secrets: []
# A ConfigMap of certificate authorities in PEM, trusted beside the public ones. Its folder is /run/authorities.
authorities: ""
# Variables for every container, such as OTEL_EXPORTER_OTLP_ENDPOINT or HTTPS_PROXY.
env: []

nodeSelector: {}
tolerations: []
priorityClassName: ""
podAnnotations: {}
# Set these to null where the cluster assigns them, as OpenShift does.
podSecurityContext:
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532

api:
  replicas: 2
  # A Secret of the type kubernetes.io/tls. With it the API speaks TLS, and its Service has the port 443 in place of 80.
  tlsSecret: ""
  service:
    type: ClusterIP
    annotations: {}
  # These four add to what every pod gets.
  secrets: []
  env: []
  volumes: []
  volumeMounts: []
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}

worker:
  replicas: 2
  # The place for other clusters' kubeconfigs, OpenTofu's keys, add-ons' credentials and ticket systems' tokens.
  secrets: []
  env: []
  volumes: []
  volumeMounts: []
  # Each run of `tofu` takes a few hundred MiB.
  resources:
    requests: {cpu: 200m, memory: 512Mi}
    limits: {memory: 2Gi}

migrate:
  resources:
    requests: {cpu: 50m, memory: 64Mi}
    limits: {memory: 256Mi}

# With a host, there is an Ingress for the API.
ingress:
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

networkPolicy:
  enabled: true
  # Who may reach the API, as a NetworkPolicy's peers. When empty, anyone.
  apiFrom: []
  # Who may reach the metrics. When empty, nobody.
  metricsFrom:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
  # Where every pod may connect: DNS, HTTPS, an OTLP collector and PostgreSQL. Narrow it with `to`, and add a proxy's port.
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53}, {port: 443}, {port: 4318}, {port: 5432}]
  # Where workers may besides: API servers that aren't on 443.
  workerEgress:
    - ports: [{port: 6443}, {port: 8443}]

# For the Prometheus Operator.
podMonitor:
  enabled: false
  labels: {}
