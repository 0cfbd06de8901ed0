# What the examples lack: an observed namespace, a second cluster, Ingresses, port ranges and an add-on's object.
name: legacy
costCenter: cc-7
deletionProtection: false
members:
  - {kind: User, name: ana, role: admin}
storage: [nfs, shared]
namespaces:
  - {name: legacy-old, env: prod, pool: general, adopt: true, quota: {cpu: 1500m, memory: 1G}}
  - name: legacy-edge
    cluster: edge
    env: dev
    pool: default
    quota: {cpu: 1, memory: 2Gi, nodePorts: 2}
    ingress: {classes: [nginx, internal], hosts: [legacy.example.com, "*.legacy.example.com"]}
    members:
      - {kind: Group, name: auditors, role: viewer}
    addons:
      - {name: files, type: bucket}
    network:
      egress:
        - {tenant: search, pods: {}, ports: []}
        - {namespace: legacy-edge, ports: [{port: 7000, endPort: 7010, protocol: UDP}, {port: 9, protocol: SCTP}]}
