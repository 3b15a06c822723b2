# An OpenTelemetry Collector configuration that copies an existing pipeline to rewind-otel.
# The Collector has ports 4317 and 4318, so start the receiver on another:
#
#   rewind-otel collect --port 4319

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: 127.0.0.1:4317
      http:
        endpoint: 127.0.0.1:4318

processors:
  batch:
    # Model spans carry whole conversations. This keeps a batch of 500 kB spans under the 64 MiB limit.
    send_batch_size: 128
    send_batch_max_size: 128

exporters:
  # Stands for the exporters that you have already.
  debug: {}
  # Before Collector v0.144, write otlphttp/rewind.
  otlp_http/rewind:
    endpoint: http://127.0.0.1:4319
    encoding: proto
    compression: gzip
    # With `collect --token-env REWIND_TOKEN`:
    # headers:
    #   Authorization: Bearer ${env:REWIND_TOKEN}

service:
  pipelines:
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [debug, otlp_http/rewind]
    # Some instrumentations put the messages in log records.
    logs:
      receivers: [otlp]
      processors: [batch]
      exporters: [debug, otlp_http/rewind]
