# Laid over the document that the routes and types generate: what has no place in their doc comments.
info:
  title: Tenantry
  description: |
    Gives teams their share of a Kubernetes platform.

    A call that changes a tenant answers with an operation. The status 202 doesn't say that it succeeded: pass `wait`,
    and read `state`. A body can also be sent as `application/yaml`. An unknown field in a request is refused.

    Answers gain fields and values over time. So a field with a fixed set of values is a string that lists them in
    `x-extensible-enum`, and a client should expect others.
servers:
  - {url: /, description: The Tenantry that serves this document.}
tags:
  - {name: tenants, description: "A team's namespaces, with their quotas, fences and members."}
  - {name: namespaces, description: "One namespace of a tenant, without resending the rest."}
  - {name: members, description: Who has access to a tenant.}
  - {name: operations, description: "Each change, from its plan through its approval to its end."}
  - {name: drift, description: What was changed in a cluster by hand.}
  - {name: platform, description: What the platform has and offers.}
  - {name: reports, description: For those who plan and pay for capacity.}
  - {name: events, description: The audit trail.}
  - {name: webhooks, description: "Subscriptions to events, delivered by Standard Webhooks."}
  - {name: integrations, description: What ticket systems call.}
  - {name: health, description: For probes.}

components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      bearerFormat: JWT
      description: A token from one of the configured issuers. Its groups or claims give the caller's roles.
    integrationSecret:
      type: http
      scheme: bearer
      description: A ticket system's secret, as its integration is configured.
    integrationSignature:
      type: apiKey
      in: header
      name: X-Hub-Signature
      description: "`sha256=` and the hexadecimal HMAC of the body, under that secret."

  parameters:
    OnBehalfOf:
      name: On-Behalf-Of
      in: header
      description: The person for whom an `integration` acts, as a `requester`. Any other caller gets 403.
      schema: {type: string, minLength: 1, maxLength: 253}
    OnBehalfOfGroups:
      name: On-Behalf-Of-Groups
      in: header
      description: That person's groups, separated by commas. They count for membership, and never give a role.
      schema: {type: string}

  responses:
    Malformed:
      description: "`malformed`: the query, a header or the body can't be read."
      example: {status: 400, code: malformed, detail: "`limit` must be from 1 to 500."}
    Unauthenticated:
      description: "`unauthenticated`: there is no acceptable token."
      headers:
        WWW-Authenticate: {description: The scheme to use., schema: {type: string}}
      example: {status: 401, code: unauthenticated, detail: "The token isn't accepted: it has expired."}
    Forbidden:
      description: "`forbidden`: the caller's roles don't allow this."
      example: {status: 403, code: forbidden, detail: This needs the role approver.}
    NotFound:
      description: "`not-found`: it doesn't exist, or the caller may not see it."
      example: {status: 404, code: not-found, detail: "There is no tenant `search`."}
    Conflict:
      description: >-
        `capacity-exceeded`, with `shortfalls`; `already-exists`; `deletion-protected`; `stale-plan`; or `conflict`,
        when the present state doesn't allow this.
      example:
        status: 409
        code: capacity-exceeded
        detail: The request doesn't fit.
        shortfalls: [{cluster: local, pool: general, resource: cpu, requested: "40", available: "19"}]
        fitsIn: []
        nodesNeeded: [{cluster: local, pool: general, nodes: 4}]
    PreconditionFailed:
      description: "`precondition-failed`: `If-Match` or `If-None-Match` doesn't hold."
      example: {status: 412, code: precondition-failed, detail: The tenant has changed since it was read.}
    TooLarge:
      description: "`too-large`: the body is past a limit."
      example: {status: 413, code: too-large, detail: The body is past the limit of 1 MiB (1048576 bytes).}
    UnsupportedType:
      description: "`malformed`: the body is neither JSON nor YAML."
      example: {status: 415, code: malformed, detail: Set Content-Type to application/json or application/yaml.}
    Invalid:
      description: "`invalid` or `policy-denied`, with all the faults in `errors`."
      example:
        status: 422
        code: invalid
        detail: "The request has a fault: /costCenter: is required"
        errors: [{pointer: /costCenter, detail: is required}]
    RateLimited:
      description: "`rate-limited`: the caller has sent too many requests."
      headers: &retry
        Retry-After: {description: The seconds to wait before trying again., schema: {type: integer}}
      example: {status: 429, code: rate-limited, detail: Too many requests. Try again.}
    Internal:
      description: "`internal`: the server's log has the cause."
      example: {status: 500, code: internal, detail: Something went wrong. The server's log has the cause.}
    Unavailable:
      description: "`unavailable`: something that the call needs is out of reach, or the cluster's data is stale."
      headers: *retry
      example: {status: 503, code: unavailable, detail: The database can't be reached. Try again.}

  schemas:
    Problem:
      properties:
        type: {type: string, description: "Always `about:blank`. `code` tells the kind."}
        title: {type: string, description: The name of the HTTP status.}
    TenantSpec:
      examples:
        - name: search
          costCenter: cc-2048
          members: [{kind: Group, name: search-team, role: admin}]
          namespaces: [{name: search-dev, env: dev, pool: general, quota: {cpu: "2", memory: 4Gi}}]
      properties:
        displayName: {description: "Any text, for people."}
        costCenter: {description: Who pays for the tenant., examples: [cc-2048]}
        members: {description: Who has access to every namespace. Asking for a tenant doesn't make you a member.}
        namespaces: {description: Each with its own pool and quota.}
    NamespaceSpec:
      description: One of a tenant's namespaces.
      examples: [{name: search-test, env: test, pool: general, quota: {cpu: 500m, memory: 1Gi}}]
      properties:
        env: {description: "The environment, such as `dev` or `prod`."}
    Quota:
      description: The most that a namespace's objects may request in all.
      properties:
        storageByProfile: {description: A cap on the storage of each of these profiles.}
    Compute: {description: An amount of CPU and of memory.}
    Member: {description: "A person or a group, and their role."}
    MemberKind: {description: Whether the name is a person's or a group's.}
    MemberRole: {description: What a member may do in the namespaces.}
    Membership: {examples: [{role: editor}]}
    Rollback: {examples: [{revision: 1}]}
    Remark: {examples: [{comment: Too large for this quarter}]}
    Approval:
      examples: [{digest: &digest "sha256:3f48166ce6356105b39e375e1a52cfd5bf1adb9db72fdb5c21503bbe2d232af6", comment: Agreed with the team}]
    Operation:
      examples:
        - id: 01a2d351-5590-7177-852b-5493e7f984df
          tenant: search
          kind: update
          state: awaiting-approval
          requestedBy: lead@example.com
          via: portal
          plan:
            digest: *digest
            complete: true
            changes:
              - action: update
                cluster: local
                kind: ResourceQuota
                namespace: search-dev
                name: tenantry
                fields: [{path: /spec/hard/requests.cpu, before: "2", after: "1"}]
            approvalReasons: [shrinks requests.cpu of ResourceQuota search-dev/tenantry from 2 to 1]
            approvalCodes: [shrinks-quota]
            warnings: []
          checks: []
          retainedVolumes: []
          createdAt: "2027-01-01T22:13:22Z"
    Plan:
      properties:
        changes: {description: In the order in which they are made.}
        approvalReasons: {description: Why it needs an approval. Empty if it needs none.}
        warnings: {description: What the requester should know. They don't hold it up.}
    Change: {description: What a plan does to one object.}
    Stage: {description: One of the steps that every plan goes through.}
    Action: {description: What is done to the object.}
    Kind: {description: The object's kind.}
    VolumeClaim: {description: A PersistentVolumeClaim.}
    Caller:
      description: Who a call is from.
      examples: [{subject: lead@example.com, groups: [search-team], roles: [requester], via: portal}]
      properties:
        subject: {description: "Their user name, as the clusters know it."}
