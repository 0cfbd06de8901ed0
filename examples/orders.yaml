name: orders
costCenter: cc-1100
members:
  - {kind: Group, name: orders-leads, role: admin}
namespaces:
  - name: orders-prod
    env: prod
    pool: general
    quota: {cpu: 2, memory: 4Gi}
    addons:
      - {name: db, type: database, values: {size: medium}}
