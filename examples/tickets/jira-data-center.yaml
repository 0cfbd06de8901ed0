# Jira Data Center, by polling, with a personal access token. Add this to tenantry.yaml.
integrations:
  jira:
    system: jira-data-center
    url: https://jira.example.com
    tokenFile: jira.token
    poll: {query: project = PLAT, every: 1m}
    people:
      # Jira and the tokens' issuer take their users from one directory.
      sameNames: true
      groups: {payments-leads: payments-admins}
    approvals:
      approvers: [approver]
      approvedStatus: Approved
      rejectedStatus: Declined
    states:
      refused: Cancelled
      awaiting-approval: Ask for approval
      succeeded: Resolve
    requests:
      - when: {project.key: PLAT, issuetype: New tenant}
        change: onboard
        tenant: "{{customfield_10101}}"
        values:
          costCenter: "{{customfield_10102}}"
          blueprint: small
          members:
            - {kind: User, name: "{{reporter}}", role: admin}
          namespaces:
            - name: "{{customfield_10101}}-dev"
              env: dev
              pool: "{{customfield_10103}}"
              quota: {cpu: "{{customfield_10104}}", memory: "{{customfield_10105}}"}
