receivers:
  otlp:
    protocols:
      grpc: { endpoint: "0.0.0.0:4317" }
      http: { endpoint: "0.0.0.0:4318" }

processors:
  # Model spans carry whole conversations. This keeps a batch of 500 kB spans under the receiver's 64 MiB.
  batch: { send_batch_size: 128, send_batch_max_size: 128 }

exporters:
  otlp_http/rewind:
    endpoint: http://receiver:4319
    headers:
      Authorization: Bearer ${env:OTLP_TOKEN}

service:
  pipelines:
    traces: { receivers: [otlp], processors: [batch], exporters: [otlp_http/rewind] }
    logs: { receivers: [otlp], processors: [batch], exporters: [otlp_http/rewind] }
