rule_files: [alerts.yaml]
tests:
  - name: a healthy process raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="pawl"}', values: 1x200 }
      - { series: pawl_database_up, values: 1x200 }
      - { series: pawl_kafka_lag_records, values: 900000-4000x200 }
      - { series: 'pawl_events_total{outcome="stored"}', values: 0+1000x200 }
      - { series: 'pawl_events_total{outcome="rejected"}', values: 0+1x200 }
      - { series: pawl_missing_transcripts, values: 3x200 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 3h, exp_samples: [] }

  - name: every alert can fire
    interval: 1m
    input_series:
      - { series: 'up{job="pawl"}', values: 0x1600 }
      - { series: pawl_database_up, values: 0x1600 }
      - { series: pawl_kafka_connected, values: 0x1600 }
      - { series: pawl_kafka_lag_records, values: 20000+10x1600 }
      - { series: 'pawl_events_total{outcome="stored"}', values: 0+100x1600 }
      - { series: 'pawl_events_total{outcome="rejected"}', values: 0+5x1600 }
      - { series: 'pawl_stage_failures_total{stage="analysis"}', values: 0+1x1600 }
      - { series: pawl_analysis_backlog, values: 5000x1600 }
      - { series: pawl_missing_transcripts, values: 0+1x1600 }
      - { series: pawl_review_queue_age_seconds, values: 700000x1600 }
    promql_expr_test:
      - expr: count(ALERTS{alertstate="firing"})
        eval_time: 26h
        exp_samples: [{ labels: "{}", value: 9 }]
