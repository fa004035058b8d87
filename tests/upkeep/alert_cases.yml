rule_files: [../../deploy/alerts.yml]
tests:
  # A healthy node, with a few errors and a growing queue that is being worked on.
  - interval: 1m
    input_series:
      - {series: 'up{job="hubbub",instance="a"}', values: 1x60}
      - {series: 'hubbub_redis_up{instance="a"}', values: 1x60}
      - {series: 'hubbub_operation_seconds_count{operation="sync"}', values: 0+1000x60}
      - {series: 'hubbub_operation_errors_total{code="unavailable"}', values: 0+1x60}
      - {series: 'hubbub_jobs{state="waiting"}', values: 0+50x60}
      - {series: 'hubbub_jobs_run_total{outcome="done"}', values: 0+50x60}
      - {series: 'hubbub_pushes_total{provider="fcm",outcome="sent"}', values: 0+100x60}
      - {series: 'hubbub_pushes_total{provider="fcm",outcome="retry"}', values: 0+5x60}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 50m, exp_samples: []}

  # Everything is wrong at once.
  - interval: 1m
    input_series:
      - {series: 'up{job="hubbub",instance="a"}', values: 0x60}
      - {series: 'hubbub_redis_up{instance="b"}', values: 0x60}
      - {series: 'hubbub_operation_seconds_count{operation="sync"}', values: 0+1000x60}
      - {series: 'hubbub_operation_errors_total{code="unavailable"}', values: 0+100x60}
      - {series: 'hubbub_operation_errors_total{code="internal"}', values: 0+1x60}
      - {series: 'hubbub_operation_seconds_bucket{operation="message.send",le="1.0"}', values: 0+5x60}
      - {series: 'hubbub_operation_seconds_bucket{operation="message.send",le="3.0"}', values: 0+10x60}
      - {series: 'hubbub_operation_seconds_bucket{operation="message.send",le="+Inf"}', values: 0+10x60}
      - {series: 'social_feed_generation_duration_ms_bucket{le="1000.0"}', values: 0+10x60}
      - {series: 'social_feed_generation_duration_ms_bucket{le="+Inf"}', values: 0+10x60}
      - {series: hubbub_projection_lag_seconds, values: 0+60x60}
      - {series: hubbub_log_repairs_total, values: 0+1x60}
      - {series: 'hubbub_jobs{state="failed"}', values: 1x60}
      - {series: 'hubbub_jobs{state="waiting"}', values: 0+50x60}
      - {series: 'hubbub_pushes_total{provider="fcm",outcome="failed"}', values: 0+5x60}
      - {series: 'hubbub_uploads_total{status="failed"}', values: 0+5x60}
      - {series: 'hubbub_sockets{instance="b"}', values: 100x60}
      - {series: 'hubbub_sockets_dropped_total{instance="b",reason="slow reader"}', values: 0+5x60}
      - {series: 'hubbub_calls_ended_total{reason="disconnected"}', values: 0+5x60}
      - {series: 'process_open_fds{job="hubbub"}', values: 1000x60}
      - {series: 'process_max_fds{job="hubbub"}', values: 1024x60}
    promql_expr_test:
      # All but HubbubAbsent.
      - {expr: 'count(ALERTS{alertstate="firing"})', eval_time: 50m, exp_samples: [{value: 15}]}
