name: vision
displayName: Computer vision
costCenter: cc-4096
blueprint: small
ticket: PLAT-1234
labels: {team: vision}
members:
  - {kind: Group, name: vision-leads, role: admin}
  - {kind: User, name: reviewer@example.com, role: viewer}
storage: [standard, ssd]
namespaces:
  - name: vision-prod
    env: prod
    pool: general
    podSecurity: restricted
    peak: {cpu: 5, memory: 10Gi}
    quota:
      pods: 40
      cpuLimit: 13
      memoryLimit: 26Gi
      storage: 200Gi
      storageByProfile: {ssd: 50Gi}
      loadBalancers: 1
    limits:
      default: {cpu: 1, memory: 512Mi}
      max: {cpu: 4, memory: 8Gi}
    network:
      allow: [kube-api]
      ingress:
        - {namespace: ingress-nginx, pods: {app.kubernetes.io/name: ingress-nginx}, ports: [{port: 8080}]}
        - {tenant: vision}
      egress:
        - {cidr: 192.0.2.0/24, ports: [{port: 5432}]}
  - name: vision-train
    env: dev
    pool: gpu
    quota: {cpu: 8, memory: 32Gi, extended: {nvidia.com/gpu: 2}}
    members:
      - {kind: Group, name: vision-interns, role: editor}
