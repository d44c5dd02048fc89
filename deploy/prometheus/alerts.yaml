# Each alert has an entry of the same name in docs/runbook.md. Scrape Pawl as the job "pawl".
groups:
  - name: pawl
    rules:
      - alert: PawlDown
        expr: absent(up{job="pawl"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: No Pawl process answers. }
      - alert: PawlDatabaseDown
        expr: min(pawl_database_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations: { summary: Pawl cannot reach its database. }
      - alert: PawlKafkaDown
        expr: min(pawl_kafka_connected) == 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: A consumer cannot reach Kafka. }
      - alert: PawlLagging
        expr: sum(pawl_kafka_lag_records) > 10000 and sum(deriv(pawl_kafka_lag_records[15m])) >= 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: Pawl is behind on Kafka and is not catching up. }
      - alert: PawlRejecting
        expr: sum(rate(pawl_events_total{outcome="rejected"}[30m])) / sum(rate(pawl_events_total[30m])) > 0.01
        for: 15m
        labels: { severity: warning }
        annotations: { summary: Over 1% of events are rejected. }
      - alert: PawlStageFailing
        expr: sum by (stage) (increase(pawl_stage_failures_total[10m])) > 0
        for: 20m
        labels: { severity: warning }
        annotations: { summary: "The {{ $labels.stage }} stage keeps failing." }
      - alert: PawlAnalysisBehind
        expr: max(min_over_time(pawl_analysis_backlog[1h])) > 1000
        for: 1h
        labels: { severity: warning }
        annotations: { summary: Cases have waited over an hour for analysis. }
      - alert: PawlTranscriptsMissing
        expr: max(pawl_missing_transcripts) > max(pawl_missing_transcripts offset 1d)
        for: 15m
        labels: { severity: warning }
        annotations: { summary: Failures are being reported whose transcript never came. }
      - alert: PawlReviewQueueOld
        expr: max(pawl_review_queue_age_seconds) > 7 * 86400
        labels: { severity: info }
        annotations: { summary: A task has awaited review for over a week. }
