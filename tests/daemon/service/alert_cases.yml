# For `promtool test rules`. Each instance but "well" has one trouble, and gets exactly one alert.
rule_files: [../../../src/packaging/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="memcounter",instance="well"}', values: 1+0x9 0}
      - {series: 'up{job="other",instance="well"}', values: 0+0x10}
      - {series: 'memcounter_uptime_seconds{instance="well"}', values: 900+60x4 0+60x5}
      - {series: 'memcounter_internal_errors_total{instance="well"}', values: 0 7+0x9}
      - {series: 'memcounter_unsupported_total{instance="well"}', values: 0 7+0x9}
      - {series: 'memcounter_connections_refused_total{instance="well"}', values: 0 7+0x9}
      - {series: 'memcounter_last_flush_success{instance="well"}', values: 0+0x5 1+0x4}
      - {series: 'memcounter_memory_bytes{instance="well"}', values: 89+0x10}
      - {series: 'memcounter_max_memory_bytes{instance="well"}', values: 100+0x10}
      - {series: 'memcounter_memory_bytes{instance="unlimited"}', values: 89+0x10}
      - {series: 'memcounter_max_memory_bytes{instance="unlimited"}', values: 0+0x10}
      - {series: 'memcounter_journal_sync_lag_seconds{instance="well"}', values: 0.6+0x8 3 3}
      - {series: 'memcounter_is_replica{instance="well"}', values: 0+0x2 1+0x7}
      - {series: 'memcounter_replicas{instance="well"}', values: 2+0x2 0+0x7}
      - {series: 'memcounter_lacks_replicas{instance="well"}', values: 1 0+0x9}
      - {series: 'memcounter_refuses_primary{instance="well"}', values: 0+0x9 1}
      - {series: 'memcounter_replication_lag_seconds{instance="well"}', values: 0+0x8 20 20}

      - {series: 'up{job="memcounter",instance="a"}', values: 1+0x5 0+0x4}
      - {series: 'memcounter_uptime_seconds{instance="b"}', values: 50 9 69 9 69 9+60x5}
      - {series: 'memcounter_internal_errors_total{instance="c"}', values: 0+0x8 1 1}
      - {series: 'memcounter_connections_refused_total{instance="d"}', values: 0+0x8 1 1}
      - {series: 'memcounter_last_flush_success{instance="e"}', values: 1+0x7 0 0 0}
      - {series: 'memcounter_memory_bytes{instance="f"}', values: 91+0x10}
      - {series: 'memcounter_max_memory_bytes{instance="f"}', values: 100+0x10}
      - {series: 'memcounter_journal_sync_lag_seconds{instance="g"}', values: 1.3+0x10}
      - {series: 'memcounter_unsupported_total{instance="u"}', values: 0+0x8 1 1}
      - {series: 'memcounter_lacks_replicas{instance="p"}', values: 0+0x9 1}
      - {series: 'memcounter_is_replica{instance="q"}', values: 0+0x10}
      - {series: 'memcounter_replicas{instance="q"}', values: 2+0x2 1+0x7}
      - {series: 'memcounter_refuses_primary{instance="r"}', values: 0+0x7 1 1 1}
      - {series: 'memcounter_is_replica{instance="s"}', values: 1+0x10}
      - {series: 'memcounter_replication_lag_seconds{instance="s"}', values: 0+60x10}
      - {series: 'memcounter_export_success{instance="well"}', values: 1+0x9 0}
      - {series: 'memcounter_export_success{instance="x"}', values: 0+0x10}
      - {series: 'memcounter_export_truncated{instance="y",metric="views"}', values: 1+0x10}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples:
          - {labels: '{alertname="MemcounterDown",instance="a"}', value: 1}
          - {labels: '{alertname="MemcounterRestarting",instance="b"}', value: 1}
          - {labels: '{alertname="MemcounterRefusingRequests",instance="c"}', value: 1}
          - {labels: '{alertname="MemcounterUnsupportedCommands",instance="u"}', value: 1}
          - {labels: '{alertname="MemcounterRefusingConnections",instance="d"}', value: 1}
          - {labels: '{alertname="MemcounterFlushFailed",instance="e"}', value: 1}
          - {labels: '{alertname="MemcounterMemoryNearLimit",instance="f"}', value: 1}
          - {labels: '{alertname="MemcounterDiskSlow",instance="g"}', value: 1}
          - {labels: '{alertname="MemcounterPrimaryLacksReplicas",instance="p"}', value: 1}
          - {labels: '{alertname="MemcounterReplicaLost",instance="q"}', value: 1}
          - {labels: '{alertname="MemcounterReplicaRefusesPrimary",instance="r"}', value: 1}
          - {labels: '{alertname="MemcounterReplicaBehind",instance="s"}', value: 1}
          - {labels: '{alertname="MemcounterExportIncomplete",instance="x"}', value: 1}
          - {labels: '{alertname="MemcounterExportIncomplete",instance="y"}', value: 1}
