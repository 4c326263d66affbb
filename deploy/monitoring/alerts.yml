# Alert rules for Prometheus. They expect one job for each cluster, with a name that starts with "semel".
groups:
  - name: semel-exactly-once
    rules:
      - alert: SemelTransactionBlocksReaders
        expr: semel_oldest_open_transaction_seconds > 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A transaction on {{ $labels.instance }} has been open for {{ $value | humanizeDuration }}
          description: Consumers with read_committed wait behind it. `semel doctor` names it, and `semel txn abort` ends it.
      - alert: SemelTransactionsTimeOut
        expr: sum by (job) (increase(semel_transactions_total{outcome="timeout"}[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Transactions were aborted for their timeout
          description: A producer died, or needs longer than its transaction.timeout.ms.
      - alert: SemelProducersFenceEachOther
        expr: >-
          sum by (job) (increase(semel_fenced_requests_total[10m])) > 2
          and sum by (job) (increase(semel_producer_takeovers_total[10m])) > 2
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: Producers keep taking transactional ids from others that are alive
          description: Give each instance its own transactional.id. `semel doctor` names the id and the clients.
      - alert: SemelSequenceErrors
        expr: sum by (job, topic) (increase(semel_sequence_errors_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Batches for {{ $labels.topic }} came out of order
          description: A producer gave up a batch and went on, so records may be missing. `semel doctor` names it.
      - alert: SemelUnprotectedWrites
        expr: sum by (job, topic) (rate(semel_unprotected_records_total[5m])) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: A producer writes to {{ $labels.topic }} without idempotence
          description: Its retries are stored twice. Set enable.idempotence=true. `semel doctor` names it.
      - alert: SemelProducerIdChurn
        expr: sum by (job) (rate(semel_producer_ids_issued_total[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Clients take {{ $value | humanize }} new producer ids a second
          description: A new producer cannot recognise an earlier one's retries. Keep one for the life of the process.
      - alert: SemelConsumerIsStuck
        expr: >-
          max by (job, group, topic) (min_over_time(semel_consumer_lag_records[15m])) > 0
          and max by (job, group, topic) (resets(semel_consumer_lag_records[15m])) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: The lag of {{ $labels.group }} on {{ $labels.topic }} has not fallen for 15 minutes
          description: See `semel group describe`, and delete the group if it is no longer used.
      - alert: SemelSlowCommits
        expr: histogram_quantile(0.99, sum by (job, le) (rate(semel_commit_duration_seconds_bucket[5m]))) > 0.5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One commit in a hundred takes over {{ $value | humanizeDuration }}
          description: Look at the sync latency of each node, and at the network between them.

  - name: semel-nodes
    rules:
      - alert: SemelCannotBeScraped
        expr: up{job=~"semel.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gives no metrics"
          description: It is down or still starting, or it refuses the credentials. /health/ready tells which.
      - alert: SemelNodeIsDown
        expr: max by (job) (semel_nodes{state="down"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A node is down, or cut off from another
          description: "`semel cluster status` names it."
      - alert: SemelLeaderlessPartitions
        expr: min by (job) (semel_leaderless_partitions) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} partitions have no leader"
          description: They can be neither written nor read until a majority of their replicas is up.
      - alert: SemelUnderReplicatedPartitions
        expr: sum by (job) (semel_under_replicated_partitions) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} partitions lack a replica"
          description: One more failure may stop them. See `semel cluster status`.
      - alert: SemelElectionsGoOn
        expr: sum by (job) (increase(semel_elections_total[5m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Leaders have kept changing for half an hour
          description: Unless nodes are being restarted or added, look for a node that pauses or a network that fails.
      - alert: SemelSlowDisk
        expr: histogram_quantile(0.99, rate(semel_sync_duration_seconds_bucket[5m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: One sync in a hundred on {{ $labels.instance }} takes over {{ $value | humanizeDuration }}
          description: Every acknowledgement waits for a sync.
      - alert: SemelDiskIsFilling
        expr: >-
          semel_disk_available_bytes / semel_disk_size_bytes < 0.1
          or semel_disk_available_bytes / semel_disk_size_bytes < 0.4
          and predict_linear(semel_disk_available_bytes[1h], 4 * 3600) < 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The disk of {{ $labels.instance }} has {{ $value | humanizePercentage }} left
          description: Shorten a topic's retention, or add space.
      - alert: SemelDiskIsFull
        expr: semel_disk_full == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refuses writes"
          description: Free space on its disk. Writes then resume by themselves.
