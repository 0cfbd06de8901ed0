# Jira Service Management on Cloud, with its own approvals. Add this to tenantry.yaml.
integrations:
  jira:
    system: jira-cloud
    serviceDesk: true
    url: https://example.atlassian.net
    user: tenantry@example.com
    tokenFile: jira.token
    webhookSecretFile: jira.secret
    # Catches up with the deliveries that were lost.
    poll: {query: project = PLAT, every: 10m}
    people:
      emailDomains: [example.com]
    approvals:
      approvers: [approver@example.com]
    states:
      refused: Waiting for requester
      awaiting-approval: Awaiting approval
      succeeded: Done
    requests:
      # customfield_10010 is the request type.
      - when: {project.key: PLAT, customfield_10010.requestType: New tenant}
        change: onboard
        review: true
        tenant: "{{customfield_10101}}"
        values:
          costCenter: "{{customfield_10102}}"
          blueprint: small
          members:
            - {kind: User, name: "{{reporter}}", role: admin}
          namespaces:
            - {name: "{{customfield_10101}}-dev", env: dev, pool: "{{customfield_10103}}"}
