# Grafana's JSON model. The chart converts it.
uid: wardwatch
title: Wardwatch
schemaVersion: 39
refresh: 30s
time: {from: now-6h, to: now}
templating:
  list:
    - {name: source, label: Source, type: datasource, query: prometheus}
    - name: installation
      label: Installation
      type: query
      datasource: &source {type: prometheus, uid: $source}
      query: label_values(wardwatch_ready, installation)
      refresh: 2
panels:
  - &panel
    type: timeseries
    datasource: *source
    fieldConfig: {defaults: {unit: short, min: 0}}
    id: 1
    title: Ready replicas
    gridPos: {x: 0, "y": 0, w: 8, h: 8}
    targets:
      - expr: sum by (component) (wardwatch_ready{installation="$installation"})
        legendFormat: "{{component}}"
  - <<: *panel
    id: 2
    title: Incident revisions a second
    gridPos: {x: 8, "y": 0, w: 8, h: 8}
    targets:
      - expr: sum by (severity) (rate(wardwatch_incident_revisions_total{installation="$installation"}[$__rate_interval]))
        legendFormat: "{{severity}}"
  - <<: *panel
    id: 3
    title: Silent sensors
    gridPos: {x: 16, "y": 0, w: 8, h: 8}
    targets:
      - expr: max by (site) (wardwatch_silent_sensors{installation="$installation"})
        legendFormat: "{{site}}"
  - <<: *panel
    id: 4
    title: Flows a second
    gridPos: {x: 0, "y": 8, w: 8, h: 8}
    targets:
      - expr: sum by (pod) (rate(wardwatch_flows_total{installation="$installation", component="ingest"}[$__rate_interval]))
        legendFormat: "{{pod}}"
  - <<: *panel
    id: 5
    title: Streams
    gridPos: {x: 8, "y": 8, w: 8, h: 8}
    targets:
      - expr: sum by (pod) (wardwatch_streams{installation="$installation", component="ingest"})
        legendFormat: "{{pod}}"
  - <<: *panel
    id: 6
    title: Detector rows a second
    gridPos: {x: 16, "y": 8, w: 8, h: 8}
    targets:
      - expr: sum by (pod) (rate(wardwatch_detector_rows_total{installation="$installation"}[$__rate_interval]))
        legendFormat: "{{pod}}"
  - <<: *panel
    id: 7
    title: Time for a batch, 95%
    gridPos: {x: 0, "y": 16, w: 8, h: 8}
    fieldConfig: {defaults: {unit: s, min: 0}}
    targets:
      - expr: histogram_quantile(0.95, sum by (pod, le) (rate(wardwatch_batch_seconds_bucket{installation="$installation"}[$__rate_interval])))
        legendFormat: "{{pod}}"
  - <<: *panel
    id: 8
    title: Refused and failed calls a second
    gridPos: {x: 8, "y": 16, w: 8, h: 8}
    targets:
      - expr: sum by (code) (rate(wardwatch_calls_total{installation="$installation", code!="OK"}[$__rate_interval]))
        legendFormat: "{{code}}"
  - <<: *panel
    id: 9
    title: Packets that sensors drop a second
    gridPos: {x: 16, "y": 16, w: 8, h: 8}
    targets:
      - expr: sum by (sensor) (rate(wardwatch_sensor_dropped_packets_total{installation="$installation"}[$__rate_interval]))
        legendFormat: "{{sensor}}"
  - <<: *panel
    id: 10
    title: Events waiting
    gridPos: {x: 0, "y": 24, w: 8, h: 8}
    targets:
      - expr: max by (consumer) (wardwatch_outbox_backlog{installation="$installation"})
        legendFormat: "{{consumer}}"
  - <<: *panel
    id: 11
    title: Cores
    gridPos: {x: 8, "y": 24, w: 8, h: 8}
    targets:
      - expr: sum by (component) (rate(process_cpu_seconds_total{installation="$installation"}[$__rate_interval]))
        legendFormat: "{{component}}"
  - <<: *panel
    id: 12
    title: Memory
    gridPos: {x: 16, "y": 24, w: 8, h: 8}
    fieldConfig: {defaults: {unit: bytes, min: 0}}
    targets:
      - expr: sum by (pod) (process_resident_memory_bytes{installation="$installation"})
        legendFormat: "{{pod}}"
