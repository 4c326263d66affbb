# promtool test rules deploy/monitoring/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a busy cluster with a restarted producer, a consumer that keeps up and a roomy disk is quiet
    interval: 1m
    input_series:
      - {series: 'up{job="semel",instance="a"}', values: 1+0x60}
      - {series: 'semel_oldest_open_transaction_seconds{job="semel",instance="a"}', values: 3+0x60}
      - {series: 'semel_transactions_total{job="semel",instance="a",outcome="commit"}', values: 0+600x60}
      - {series: 'semel_transactions_total{job="semel",instance="a",outcome="timeout"}', values: 0+0x60}
      - {series: 'semel_producer_takeovers_total{job="semel",instance="a"}', values: 0+0x54 9+0x5}
      - {series: 'semel_fenced_requests_total{job="semel",instance="a"}', values: 0+0x60}
      - {series: 'semel_consumer_lag_records{job="semel",instance="a",group="g",topic="t"}', values: 5+1x20 5+1x9 5+1x9 5+1x9 5+1x9}
      - {series: 'semel_elections_total{job="semel",instance="a"}', values: 0+0x54 50+0x5}
      - {series: 'semel_disk_size_bytes{job="semel",instance="a"}', values: 1000+0x60}
      - {series: 'semel_disk_available_bytes{job="semel",instance="a"}', values: 900-5x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 60m, exp_samples: []}

  - name: each fault fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="semel",instance="b"}', values: 0+0x60}
      - {series: 'semel_oldest_open_transaction_seconds{job="semel",instance="a"}', values: 0+10x60}
      - {series: 'semel_transactions_total{job="semel",instance="a",outcome="timeout"}', values: 0+0x54 1+0x5}
      - {series: 'semel_producer_takeovers_total{job="semel",instance="a"}', values: 0+1x60}
      - {series: 'semel_fenced_requests_total{job="semel",instance="b"}', values: 0+1x60}
      - {series: 'semel_sequence_errors_total{job="semel",instance="a",topic="t"}', values: 0+0x54 1+0x5}
      - {series: 'semel_unprotected_records_total{job="semel",instance="a",topic="t"}', values: 0+1x60}
      - {series: 'semel_producer_ids_issued_total{job="semel",instance="a"}', values: 0+120x60}
      - {series: 'semel_consumer_lag_records{job="semel",instance="a",group="g",topic="t"}', values: 5+0x60}
      - {series: 'semel_commit_duration_seconds_bucket{job="semel",instance="a",le="0.5"}', values: 0+90x60}
      - {series: 'semel_commit_duration_seconds_bucket{job="semel",instance="a",le="1.0"}', values: 0+100x60}
      - {series: 'semel_commit_duration_seconds_bucket{job="semel",instance="a",le="+Inf"}', values: 0+100x60}
      - {series: 'semel_nodes{job="semel",instance="a",state="down"}', values: 1+0x60}
      - {series: 'semel_leaderless_partitions{job="semel",instance="a"}', values: 1+0x60}
      - {series: 'semel_under_replicated_partitions{job="semel",instance="a"}', values: 1+0x60}
      - {series: 'semel_elections_total{job="semel",instance="a"}', values: 0+1x60}
      - {series: 'semel_sync_duration_seconds_bucket{job="semel",instance="a",le="0.1"}', values: 0+90x60}
      - {series: 'semel_sync_duration_seconds_bucket{job="semel",instance="a",le="0.25"}', values: 0+100x60}
      - {series: 'semel_sync_duration_seconds_bucket{job="semel",instance="a",le="+Inf"}', values: 0+100x60}
      - {series: 'semel_disk_size_bytes{job="semel",instance="a"}', values: 1000+0x60}
      - {series: 'semel_disk_available_bytes{job="semel",instance="a"}', values: 500-5x60}
      - {series: 'semel_disk_full{job="semel",instance="a"}', values: 1+0x60}
    promql_expr_test:
      - expr: count(count by (alertname) (ALERTS{alertstate="firing"}))
        eval_time: 60m
        exp_samples: [{labels: "{}", value: 16}]
