# ServiceNow's requested items, by a flow's calls and by polling. Add this to tenantry.yaml.
integrations:
  servicenow:
    system: servicenow
    url: https://example.service-now.com
    user: tenantry
    tokenFile: servicenow.password
    webhookSecretFile: servicenow.secret
    poll: {query: cat_item.nameSTARTSWITHKubernetes, every: 5m}
    people:
      emailDomains: [example.com]
      groups: {Payments Leads: payments-admins}
    approvals:
      approvers: [approver@example.com]
    # Check these numbers against your instance's choices for the item's state.
    states:
      awaiting-approval: "-5"
      running: "2"
      succeeded: "3"
      failed: "4"
      rejected: "4"
      cancelled: "7"
    requests:
      - when: {cat_item.name: Kubernetes tenant}
        change: onboard
        tenant: "{{variables.tenant}}"
        values:
          costCenter: "{{variables.cost_center}}"
          blueprint: small
          members:
            - {kind: User, name: "{{reporter}}", role: admin}
            - {kind: Group, name: "{{each variables.editors}}", role: editor}
          namespaces:
            - name: "{{variables.tenant}}-dev"
              env: dev
              pool: "{{variables.pool}}"
              quota: {cpu: "{{variables.cpu}}", memory: "{{variables.memory}}"}
      - when: {cat_item.name: Kubernetes quota}
        change: quota
        tenant: "{{variables.tenant}}"
        namespace: "{{variables.namespace}}"
        values: {cpu: "{{variables.cpu}}", memory: "{{variables.memory}}"}
      - when: {cat_item.name: Kubernetes member}
        change: member
        tenant: "{{variables.tenant}}"
        values: {kind: "{{variables.kind}}", name: "{{variables.member}}", role: "{{variables.role}}"}
      - when: {cat_item.name: Kubernetes tenant deletion}
        change: delete
        tenant: "{{variables.tenant}}"
