# The least that a request needs.
name: search
costCenter: cc-2048
members:
  - {kind: Group, name: search-team, role: admin}
namespaces:
  - name: search-dev
    env: dev
    pool: general
    quota: {cpu: 2, memory: 4Gi}
