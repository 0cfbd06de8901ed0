# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
tests:
  - name: A busy, healthy installation raises nothing
    interval: 1m
    input_series:
      - {series: 'tenantry_database_up{pod="a"}', values: 1+0x90}
      - {series: 'tenantry_database_up{pod="b"}', values: 1+0x10 0+0x3 1+0x75}
      - {series: 'tenantry_request_duration_seconds_count{status="200"}', values: 0+100x90}
      - {series: 'tenantry_request_duration_seconds_count{status="409"}', values: 0+50x90}
      - {series: 'tenantry_request_duration_seconds_count{status="503"}', values: 0+1x90}
      - {series: 'tenantry_operations_oldest_seconds{state="awaiting-approval"}', values: 90000+60x90}
      - {series: 'tenantry_operations_oldest_seconds{state="waiting"}', values: 40+0x90}
      - {series: 'tenantry_operations_ended_total{state="failed"}', values: 3+0x90}
      - {series: 'tenantry_operations_ended_total{state="rejected"}', values: 0+1x90}
      - {series: 'tenantry_cluster_observation_age_seconds{cluster="main"}', values: 50+0x90}
      - {series: 'tenantry_cluster_missing_policies{cluster="main"}', values: 0+0x90}
      - {series: 'tenantry_pool_allocatable{cluster="main", pool="general", resource="cpu"}', values: 39+0x90}
      - {series: 'tenantry_pool_reserved{cluster="main", pool="general", resource="cpu"}', values: 20+0x90}
      - {series: 'tenantry_pool_available{cluster="main", pool="general", resource="cpu"}', values: 19+0x90}
      # A pool of one node, all of it headroom, that has granted nothing.
      - {series: 'tenantry_pool_allocatable{cluster="main", pool="system", resource="cpu"}', values: 4+0x90}
      - {series: 'tenantry_pool_reserved{cluster="main", pool="system", resource="cpu"}', values: 0+0x90}
      - {series: 'tenantry_pool_available{cluster="main", pool="system", resource="cpu"}', values: -1+0x90}
      - {series: tenantry_tenants_drifted, values: 0+0x70 1+0x19}
      - {series: 'tenantry_deliveries_pending{state="new"}', values: 5+0x90}
      - {series: 'tenantry_deliveries_pending{state="retrying"}', values: 0+0x80 2+0x9}
      - {series: 'tenantry_tickets_pending{integration="jira", state="new"}', values: 2+0x90}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: The workers are gone
    interval: 1m
    input_series:
      - {series: tenantry_database_up, values: 1 1 stale}
    alert_rule_test:
      - {alertname: TenantryNoWorker, eval_time: 5m}
      - alertname: TenantryNoWorker
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "No worker reports, so no request is carried out."}

  - name: The database is down
    interval: 1m
    input_series:
      - {series: tenantry_database_up, values: 0+0x20}
      - {series: 'tenantry_request_duration_seconds_count{status="200"}', values: 0+10x20}
      - {series: 'tenantry_request_duration_seconds_count{status="503"}', values: 0+30x20}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="TenantryDatabaseUnreachable"}', value: 1}
          - {labels: '{alertname="TenantryRequestsFailing"}', value: 1}

  - name: Each trouble raises one alert, however many workers report it
    interval: 1m
    input_series:
      - {series: tenantry_database_up, values: 1+0x70}
      - {series: 'tenantry_operations_oldest_seconds{state="waiting"}', values: 0+60x70}
      - {series: 'tenantry_operations_ended_total{state="failed"}', values: 0+0x60 1+0x9}
      - {series: 'tenantry_cluster_observation_age_seconds{cluster="east", pod="a"}', values: 0+60x70}
      - {series: 'tenantry_cluster_observation_age_seconds{cluster="east", pod="b"}', values: 0+60x70}
      - {series: 'tenantry_cluster_missing_policies{cluster="main"}', values: 1+0x70}
      - {series: 'tenantry_pool_allocatable{cluster="main", pool="general", resource="cpu"}', values: 13+0x70}
      - {series: 'tenantry_pool_reserved{cluster="main", pool="general", resource="cpu"}', values: 20+0x70}
      - {series: 'tenantry_pool_available{cluster="main", pool="general", resource="cpu"}', values: -7+0x70}
      - {series: 'tenantry_pool_allocatable{cluster="main", pool="memory", resource="cpu"}', values: 14+0x70}
      - {series: 'tenantry_pool_available{cluster="main", pool="memory", resource="cpu"}', values: 1+0x70}
      - {series: tenantry_tenants_drifted, values: 2+0x70}
      - {series: 'tenantry_deliveries_pending{state="retrying"}', values: 4+0x70}
      - {series: tenantry_deliveries_given_up, values: 1+0x70}
      - {series: 'tenantry_tickets_pending{integration="jira", state="retrying"}', values: 1+0x70}
    promql_expr_test:
      - expr: count by (alertname, cluster, pool) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="TenantryOperationsStuck"}', value: 1}
          - {labels: '{alertname="TenantryOperationsFailing"}', value: 1}
          - {labels: '{alertname="TenantryClusterStale", cluster="east"}', value: 1}
          - {labels: '{alertname="TenantryFencesMissing", cluster="main"}', value: 1}
          - {labels: '{alertname="TenantryPoolShort", cluster="main", pool="general"}', value: 1}
          - {labels: '{alertname="TenantryPoolNearlyFull", cluster="main", pool="memory"}', value: 1}
          - {labels: '{alertname="TenantryDrift"}', value: 1}
          - {labels: '{alertname="TenantryDeliveriesFailing"}', value: 1}
          - {labels: '{alertname="TenantryTicketsFailing"}', value: 1}
