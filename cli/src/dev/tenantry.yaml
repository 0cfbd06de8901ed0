# The sandbox's configuration. It is written once, so your edits last. Paths start from this file's folder.
listen: "{listen}"
database:
  url: "{database}"

auth:
  issuers:
    - {issuer: tenantry-sandbox, audience: tenantry, jwksFile: jwks.json}
  roles:
    requester: {claims: {roles: [requester]}}
    approver: {claims: {roles: [approver]}}
    auditor: {claims: {roles: [auditor]}}
    integration: {claims: {roles: [integration]}}
    platform-admin: {claims: {roles: [platform-admin]}}

clusters:
  local:
    kubeconfig: worker.kubeconfig
    poolLabel: workload
    networkRules:
      kube-api:
        egress:
          - {cidr: 10.0.0.1/32, ports: [{port: 443}]}
    freeEgress:
      cidrs: [192.0.2.0/24]

reservedNamespaces: [ingress-nginx]

webhooks:
  keyFiles: [secrets.key]
  allowedRanges: [127.0.0.0/8, "::1/128"]

blueprints:
  small:
    description: A service or two
    pool: general
    quota: {cpu: 2, memory: 4Gi, pods: 20}
  medium:
    description: A team's services
    pool: general
    quota: {cpu: 6, memory: 12Gi, pods: 60}
  large:
    description: A product in production
    pool: general
    quota: {cpu: 16, memory: 32Gi, pods: 150}

# The sandbox has no CSI driver, so claims of these classes stay Pending.
storageProfiles:
  standard:
    description: Network disks
    provisioner: disk.csi.example.com
    parameters: {tier: standard, tenant: "{{tenant}}", costCenter: "{{costCenter}}"}
  ssd:
    description: Fast disks
    provisioner: disk.csi.example.com
    parameters: {tier: ssd, tenant: "{{tenant}}", costCenter: "{{costCenter}}"}
