# An OpenTelemetry Collector configuration that copies an existing pipeline to rewind-otel.
# The Collector has ports 4317 and 4318, so start the receiver on another:
#
#   rewind-otel collect --port 4319

receivers:
  otlp:
    protocols:
      # Model spans carry whole conversations, and an SDK sends up to 512 at once. 256 MiB holds that many of 500 kB.
      # The defaults are 4 MiB and 20 MiB, and the sender drops a request that is larger.
      grpc:
        endpoint: 127.0.0.1:4317
        max_recv_msg_size_mib: 256
      http:
        endpoint: 127.0.0.1:4318
        max_request_body_size: 268435456

processors:
  batch: {}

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
    # The receiver answers once a batch is redacted and on disk.
    timeout: 2m
    retry_on_failure:
      initial_interval: 1s
      max_interval: 10s
      # The default gives up after five minutes.
      max_elapsed_time: 0s
    sending_queue:
      # Up to 1 GiB waits in memory while the receiver is down.
      sizer: bytes
      queue_size: 1073741824
      # The receiver stores one batch at a time, so more would only wait there.
      num_consumers: 2
      # Batches are cut by size, at the receiver's limit of 64 MiB. The batch processor can only count spans.
      batch:
        flush_timeout: 200ms
        min_size: 1048576
        max_size: 67108864

service:
  pipelines:
    # These two stand for the pipelines that you have already.
    traces:
      receivers: [otlp]
      processors: [batch]
      exporters: [debug]
    logs:
      receivers: [otlp]
      processors: [batch]
      exporters: [debug]
    # These have no processors, since replay needs every span whole.
    traces/rewind:
      receivers: [otlp]
      exporters: [otlp_http/rewind]
    # Some instrumentations put the messages in log records.
    logs/rewind:
      receivers: [otlp]
      exporters: [otlp_http/rewind]
