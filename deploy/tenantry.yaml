# A configuration for production, to copy and edit. docs/production.md goes through it, and docs/configuration.md has
# every setting. The paths are those of the Helm chart, which also sets `listen`, `metrics.listen` and `api.tls`.
listen: 0.0.0.0:8080
metrics:
  listen: 0.0.0.0:9464

database:
  # Keep the password out of this file: TENANTRY_DATABASE_URL replaces this URL, and the chart fills it from a Secret.
  url: postgres://tenantry@db.example.com/tenantry?sslmode=verify-full
  # For each process, so PostgreSQL must allow this many times the replicas, and some more during an upgrade.
  connections: 10

auth:
  issuers:
    - issuer: https://login.example.com
      audience: tenantry
  # The claim that Kubernetes takes as the user's name too, since members are bound by it.
  subjectClaim: email
  groupsClaim: groups
  # A valid token with no role can do nothing.
  roles:
    requester: {groups: [engineering]}
    approver: {groups: [platform-team]}
    auditor: {groups: [security]}
    platform-admin: {groups: [platform-admins]}
    # A portal that acts for its users can act for anyone, so give this role to its own account alone.
    # integration: {claims: {azp: [portal]}}

clusters:
  # With no `kubeconfig`, this is the cluster that the worker runs in.
  main:
    # The node label whose values name the pools. Or `platform:` eks, gke, aks, ack or karpenter.
    poolLabel: workload
    # Where the cluster has no MutatingAdmissionPolicy and several pools, say what happens to a pod that selects none.
    # pinning: refuse
    # What the cluster's authenticator puts before names.
    # prefixes: {user: "oidc:", group: "oidc:"}
    poolDefaults:
      # Room to drain a node.
      headroom: {nodes: 1}
    networkRules:
      monitoring: {always: true, ingress: [{namespace: monitoring}]}
      ingress: {ingress: [{namespace: ingress-nginx}]}

# No tenant can create or adopt these, nor default, kube-* and the namespaces that the rules above name.
reservedNamespaces: [cert-manager, argocd, "*-system"]

blueprints:
  small:
    description: A service or two
    pool: general
    quota: {cpu: 2, memory: 4Gi, pods: 20}

storageProfiles:
  standard:
    description: The cluster's usual disks
    existingClass: standard

approvals:
  # Past this share of a pool, one person's tenants need an approval.
  poolSharePercent: 25

# The platform's own rules. The chart's `files` puts them beside this file.
# policies: [budget.rego]

# Webhooks. The API and the workers both need the key: list its Secret in the chart's `secrets`.
# webhooks:
#   keyFiles: [/run/tenantry/tenantry-webhooks/key]
#   allowedRanges: [10.20.0.0/16]

# The opentofu engine and add-on modules. Only workers get the key: list its Secret in the chart's `worker.secrets`.
# opentofu:
#   keyFiles: [/run/tenantry/tenantry-opentofu/key]
#   # The image's providers. Without this, they are downloaded.
#   pluginDir: /usr/share/tenantry/providers
#   # The chart's only writable folder.
#   workDir: /tmp

# What a namespace can ask for besides: see docs/addons.md.
# addons:
#   database:
#     description: A PostgreSQL database with a role of its own
#     module:
#       source: tenantry:database
#       variables: {name: "{{namespace}}-{{name}}"}
#     credentials:
#       variables:
#         server: {file: /run/tenantry/tenantry-provisioner/url}

# Jira and ServiceNow go under `integrations`: examples/tickets has them. Workers read `tokenFile`, and the API
# `webhookSecretFile`.
