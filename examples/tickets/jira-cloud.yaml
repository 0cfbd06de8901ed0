# Jira Cloud, by webhook. Add this to tenantry.yaml; docs/jira.md says how to find the fields' ids.
integrations:
  jira:
    system: jira-cloud
    url: https://example.atlassian.net
    user: tenantry@example.com
    tokenFile: jira.token
    webhookSecretFile: jira.secret
    people:
      emailDomains: [example.com]
      groups: {payments-leads: payments-admins}
    approvals:
      approvers: [approver@example.com]
      approvedStatus: Approved
      rejectedStatus: Declined
    states:
      refused: Waiting for requester
      awaiting-approval: Awaiting approval
      running: In Progress
      succeeded: Done
      failed: Waiting for requester
      cancelled: Cancelled
    requests:
      - when: {project.key: PLAT, issuetype: New tenant}
        change: onboard
        tenant: "{{customfield_10101}}"
        values:
          displayName: "{{summary}}"
          costCenter: "{{customfield_10102}}"
          blueprint: small
          members:
            - {kind: User, name: "{{reporter}}", role: admin}
            - {kind: Group, name: "{{each customfield_10106}}", role: editor}
          namespaces:
            - name: "{{customfield_10101}}-dev"
              env: dev
              pool: "{{customfield_10103}}"
              quota: {cpu: "{{customfield_10104}}", memory: "{{customfield_10105}}"}
      - when: {project.key: PLAT, issuetype: Quota change}
        change: quota
        tenant: "{{customfield_10101}}"
        namespace: "{{customfield_10107}}"
        values: {cpu: "{{customfield_10104}}", memory: "{{customfield_10105}}"}
      # customfield_10108 picks a user, and customfield_10109 offers Admin, Editor, Viewer and None.
      - when: {project.key: PLAT, issuetype: Member change}
        change: member
        tenant: "{{customfield_10101}}"
        values: {kind: User, name: "{{customfield_10108}}", role: "{{customfield_10109}}"}
      - when: {project.key: PLAT, issuetype: Deletion protection}
        change: update
        tenant: "{{customfield_10101}}"
        values: {deletionProtection: "{{boolean customfield_10110}}"}
      - when: {project.key: PLAT, issuetype: Delete tenant}
        change: delete
        tenant: "{{customfield_10101}}"
