# Prometheus alert rules for memcounter. The first expects the scrape job to be named memcounter.
groups:
  - name: memcounter
    rules:
      - alert: MemcounterDown
        expr: up{job="memcounter"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: MemcounterRestarting
        expr: resets(memcounter_uptime_seconds[15m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. Its log says why."

      - alert: MemcounterRefusingRequests
        expr: increase(memcounter_internal_errors_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} lacks memory, disk space or replicas. Its log says which."

      - alert: MemcounterUnsupportedCommands
        expr: increase(memcounter_unsupported_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A Redis client asks {{ $labels.instance }} for what it lacks. Its log says what."

      - alert: MemcounterRefusingConnections
        expr: increase(memcounter_connections_refused_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no free connection. Raise -c."

      - alert: MemcounterFlushFailed
        expr: memcounter_last_flush_success == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not write its data file. Its log says why."

      - alert: MemcounterMemoryNearLimit
        expr: memcounter_memory_bytes > 0.9 * (memcounter_max_memory_bytes > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has used 90% of --max-memory."

      - alert: MemcounterDiskSlow
        expr: memcounter_journal_sync_lag_seconds > 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over a second to sync its journal."

      - alert: MemcounterPrimaryLacksReplicas
        expr: memcounter_lacks_replicas == 1
        labels: {severity: critical}
        annotations:
          summary: "The primary {{ $labels.instance }} refuses writes for want of its replicas."

      - alert: MemcounterReplicaLost
        expr: memcounter_replicas < max_over_time(memcounter_replicas[1h]) and memcounter_is_replica == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The primary {{ $labels.instance }} has fewer replicas than within the last hour."

      - alert: MemcounterReplicaRefusesPrimary
        expr: memcounter_refuses_primary == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has data that its primary lacks. Its log says more."

      - alert: MemcounterReplicaBehind
        expr: memcounter_replication_lag_seconds > 10 and memcounter_is_replica == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The replica {{ $labels.instance }} lags, or has no link to its primary."

      - alert: MemcounterExportIncomplete
        expr: memcounter_export_success == 0 or memcounter_export_truncated == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} leaves out series that --export asks for."
