# A production tenant with its own StorageClass, reachable from the ingress controller.
name: payment
costCenter: cc-1024
members:
  - {kind: Group, name: payment-leads, role: admin}
  - {kind: Group, name: payment-devs, role: editor}
  - {kind: Group, name: finance-audit, role: viewer}
storage: [ssd]
namespaces:
  - name: payment-prod
    env: prod
    pool: general
    quota: {cpu: 20, memory: 40Gi, pods: 80, storage: 500Gi, loadBalancers: 2}
    network:
      ingress:
        - {namespace: ingress-nginx, ports: [{port: 8080}]}
