database: {url: unused}
auth: {issuers: [], roles: {}}
defaultCluster: local
clusters:
  local:
    poolLabel: workload
    networkRules:
      kube-api:
        egress: [{cidr: 10.0.0.1/32, ports: [{port: 443}]}]
    freeEgress: {cidrs: [192.0.2.0/24], namespaces: [shared]}
  edge:
    poolLabel: workload
    prefixes: {user: "oidc:", group: "oidc-group:"}
    argoCd: {namespace: argocd, repositories: ["https://git.example.com/{{tenant}}/*"]}
    dns: {to: [{cidr: 169.254.20.10/32}, {namespace: kube-system}], ports: [53, 5353]}
    namespaceLabels: {istio-injection: enabled}
    namespaceAnnotations: {example.com/owner: platform}
    networkRules:
      scraping:
        always: true
        ingress: [{namespace: monitoring, pods: {app: prometheus}}]
blueprints:
  small: {pool: general, quota: {cpu: 2, memory: 4Gi, pods: 20}}
  stateful: {pool: general, storage: [nfs], quota: {cpu: 1, memory: 1Gi}}
storageProfiles:
  standard: {provisioner: disk.csi.example.com, parameters: {}, mountOptions: []}
  ssd:
    provisioner: disk.csi.example.com
    parameters: {tier: ssd, tenant: "{{tenant}}", costCenter: "{{costCenter}}"}
  nfs:
    provisioner: nfs.csi.example.com
    reclaimPolicy: Delete
    volumeBindingMode: Immediate
    allowVolumeExpansion: false
    mountOptions: [hard, nfsvers=4.1]
  shared: {existingClass: gp3}
addons:
  database:
    schema: {type: object, properties: {size: {type: string}}}
    module: {source: "tenantry:database", variables: {size: "{{values.size}}"}}
  bucket:
    object: {apiVersion: example.com/v1, kind: Bucket, metadata: {name: "{{name}}", namespace: "{{namespace}}"}}
