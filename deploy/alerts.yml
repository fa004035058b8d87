# Prometheus alert rules, for a scrape job named `hubbub` with a target for each node and worker.
groups:
  - name: hubbub
    rules:
      - alert: HubbubNodeDown
        expr: up{job="hubbub"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. See its log."

      - alert: HubbubAbsent
        expr: absent(up{job="hubbub"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No node is being scraped. Check the job's targets.

      - alert: HubbubUnavailable
        expr: >
          sum(rate(hubbub_operation_errors_total{code="unavailable"}[5m]))
          > 0.02 * sum(rate(hubbub_operation_seconds_count[5m]))
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Over 2% of operations answer `unavailable`. Run `hubbub doctor`.

      - alert: HubbubInternalErrors
        expr: sum by (operation) (rate(hubbub_operation_errors_total{code="internal"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.operation }} has hit a bug. The log has its stack."

      - alert: HubbubSlowSends
        expr: >
          histogram_quantile(0.99, sum by (le) (rate(hubbub_operation_seconds_bucket{operation="message.send"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One message in a hundred takes over a second to store. Check MongoDB's disk and the nodes' CPU.

      - alert: HubbubSlowFeeds
        expr: histogram_quantile(0.95, sum by (le) (rate(social_feed_generation_duration_ms_bucket[5m]))) > 500
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One feed page in twenty takes over 500 ms. Check Redis, MongoDB's cache and the nodes' CPU.

      - alert: HubbubRedisDown
        expr: hubbub_redis_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not hear Redis, so live events and calls do not cross nodes."

      - alert: HubbubProjectionBehind
        expr: hubbub_projection_lag_seconds > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Search and notifications of {{ $labels.instance }} are behind. See its log, and MongoDB's load."

      - alert: HubbubWritersLapsing
        expr: sum(increase(hubbub_log_repairs_total[30m])) > 3
        labels: {severity: warning}
        annotations:
          summary: Nodes keep dying or stalling with work in hand. Look for kills for lack of memory, and elections.

      - alert: HubbubJobsFailed
        expr: max(hubbub_jobs{state="failed"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs have failed for good. See GET /api/v1/admin/jobs/failed."

      # The length of the queue says little: it also holds jobs that are due in a month.
      - alert: HubbubJobsStalled
        expr: >
          max(delta(hubbub_jobs{state="waiting"}[30m])) > 100
          unless sum(increase(hubbub_jobs_run_total[30m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Jobs pile up and none runs. Check that a worker is running, and scraped.

      - alert: HubbubPushesFailing
        expr: >
          sum by (provider) (rate(hubbub_pushes_total{outcome=~"retry|refused|failed|abandoned"}[15m]))
          > 0.2 * sum by (provider) (rate(hubbub_pushes_total{outcome!~"skipped|expired"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over a fifth of pushes through {{ $labels.provider }} fail. Run `hubbub push test`."

      - alert: HubbubUploadsFailing
        expr: >
          sum(increase(hubbub_uploads_total{status="failed"}[30m]))
          > 5 + 0.2 * sum(increase(hubbub_uploads_total[30m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of uploads fail. Check the workers' memory and scratch room.

      - alert: HubbubSlowReadersDropped
        expr: >
          sum by (instance) (increase(hubbub_sockets_dropped_total{reason="slow reader"}[10m]))
          > 10 + 0.05 * sum by (instance) (hubbub_sockets)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} drops many sockets that cannot keep up. Check its network and the proxy."

      - alert: HubbubCallsDropping
        expr: >
          sum(increase(hubbub_calls_ended_total{reason="disconnected"}[30m]))
          > 5 + 0.2 * sum(increase(hubbub_calls_ended_total[30m]))
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a fifth of calls end with a lost socket. Check the proxy's timeouts, and for restarts.

      - alert: HubbubOutOfFiles
        expr: process_open_fds{job="hubbub"} > 0.8 * process_max_fds{job="hubbub"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is near its limit of open files. Raise it, or add a node."
