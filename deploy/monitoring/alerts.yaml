# Each alert has an entry under its name in docs/runbook.md. Every worker reports the same figures, hence `max`.
groups:
  - name: tenantry
    rules:
      - alert: TenantryNoWorker
        expr: absent(tenantry_database_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker reports, so no request is carried out.

      - alert: TenantryDatabaseUnreachable
        expr: max(tenantry_database_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No worker can read the database.

      - alert: TenantryRequestsFailing
        expr: |
          sum(rate(tenantry_request_duration_seconds_count{status=~"5.."}[5m]))
            / sum(rate(tenantry_request_duration_seconds_count[5m])) > 0.05
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of the requests get a server error."

      - alert: TenantryOperationsStuck
        expr: max by (state) (tenantry_operations_oldest_seconds{state!="awaiting-approval"}) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An operation that is {{ $labels.state }} is over half an hour old.

      - alert: TenantryOperationsFailing
        expr: max(increase(tenantry_operations_ended_total{state="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: An operation has failed in the last half hour.

      - alert: TenantryClusterStale
        expr: max by (cluster) (tenantry_cluster_observation_age_seconds) > 180
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The cluster {{ $labels.cluster }} isn't observed, so it grants nothing.

      - alert: TenantryFencesMissing
        expr: max by (cluster) (tenantry_cluster_missing_policies) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The cluster {{ $labels.cluster }} lacks admission policies.

      - alert: TenantryPoolShort
        expr: |
          max by (cluster, pool, resource) (tenantry_pool_available) < 0
            and max by (cluster, pool, resource) (tenantry_pool_reserved) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cluster }}/{{ $labels.pool }} has less {{ $labels.resource }} than it has granted."

      - alert: TenantryPoolNearlyFull
        expr: |
          max by (cluster, pool, resource) (tenantry_pool_available / tenantry_pool_allocatable) >= 0 < 0.1
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.cluster }}/{{ $labels.pool }} has under a tenth of its {{ $labels.resource }} left."

      - alert: TenantryDrift
        expr: max(tenantry_tenants_drifted) > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: Tenants have been changed by hand.

      - alert: TenantryDeliveriesFailing
        expr: |
          max(tenantry_deliveries_pending{state="retrying"}) > 0
            or max(tenantry_deliveries_lag_seconds) > 60
            or max(tenantry_deliveries_given_up) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Webhook deliveries aren't arriving.

      - alert: TenantryTicketsFailing
        expr: max by (integration) (tenantry_tickets_pending{state="retrying"}) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Tickets in {{ $labels.integration }} can't be read or written to.
