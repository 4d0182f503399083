groups:
  - name: wardwatch
    rules:
      - alert: WardwatchIsNotWatching
        expr: absent(wardwatch_ready{installation="INSTALLATION", component="ingest"} == 1)
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No ingest replica is ready, so no traffic is judged. Sensors are spooling.
      - alert: WardwatchReplicaNotReady
        expr: wardwatch_ready{installation="INSTALLATION"} == 0 or up{installation="INSTALLATION"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.pod }} is not ready. Its log gives the cause."
      - alert: WardwatchSensorSilent
        expr: max by (installation, site) (wardwatch_silent_sensors{installation="INSTALLATION"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A sensor of {{ $labels.site }} has gone silent."
      - alert: WardwatchSensorDropsPackets
        expr: >-
          sum by (installation, site, sensor)
          (increase(wardwatch_sensor_dropped_packets_total{installation="INSTALLATION"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.sensor }} of {{ $labels.site }} cannot keep up, and misses packets."
      - alert: WardwatchOutputFailing
        expr: max by (installation, output) (wardwatch_output_failing{installation="INSTALLATION"}) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Incidents are not reaching the output {{ $labels.output }}. They wait in the database."
      - alert: WardwatchBacklog
        expr: max by (installation, consumer) (wardwatch_outbox_backlog{installation="INSTALLATION"}) > 100000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.consumer }} is over 100,000 events behind. At 10 million, ingest refuses work."
      - alert: WardwatchLedgerStalled
        expr: >-
          max by (installation) (wardwatch_ledger_waiting_records{installation="INSTALLATION"}) > 0
          and sum by (installation) (increase(wardwatch_ledger_anchored_records_total{installation="INSTALLATION"}[5m])) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Audited events are waiting, and none reaches the ledger.
      - alert: WardwatchSlowBatches
        expr: >-
          histogram_quantile(0.95,
          sum by (installation, le) (rate(wardwatch_batch_seconds_bucket{installation="INSTALLATION"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: More than one batch in twenty takes over a second, so alerts are late.
      - alert: WardwatchInternalErrors
        expr: >-
          sum by (installation, method)
          (increase(wardwatch_calls_total{installation="INSTALLATION", code="INTERNAL"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.method }} keeps failing. The log has the stack."
      - alert: WardwatchJobFailing
        expr: sum by (installation, task) (increase(wardwatch_job_failures_total{installation="INSTALLATION"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The background job {{ $labels.task }} keeps failing."
      - alert: WardwatchCertificateExpires
        expr: >-
          min by (installation) (wardwatch_certificate_expiry_timestamp_seconds{installation="INSTALLATION"})
          - time() < 21 * 86400
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The services' certificate expires within three weeks. If Helm made it, `helm upgrade` renews it.
