# An app sends OTLP to the Collector, which passes it to the receiver. The receiver and the web page share a bucket.
name: rewind-otel

x-rewind: &rewind
  build: { context: ../.., dockerfile: examples/deployment/Dockerfile }
  restart: unless-stopped
  depends_on:
    s3: { condition: service_healthy }

x-store: &store
  REWIND_STORE: s3://sessions/agents
  AWS_ENDPOINT_URL_S3: http://s3:9000
  AWS_ACCESS_KEY_ID: rewind
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET:?Set S3_SECRET to 8 or more random characters}
  REWIND_REDACTION_KEY: ${REWIND_REDACTION_KEY:?Set it to the value that your apps have}

services:
  collector:
    image: otel/opentelemetry-collector:0.144.0
    restart: unless-stopped
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]
    environment:
      OTLP_TOKEN: ${OTLP_TOKEN:?Set OTLP_TOKEN to a random value}
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    depends_on: [receiver]

  receiver:
    <<: *rewind
    command: [collect, --host, 0.0.0.0, --port, "4319", --token-env, OTLP_TOKEN]
    environment:
      <<: *store
      OTLP_TOKEN: ${OTLP_TOKEN}
    # For /metrics.
    ports: ["127.0.0.1:4319:4319"]

  page:
    <<: *rewind
    command: [ui, --host, 0.0.0.0, --port, "4321", --token-env, PAGE_TOKEN]
    environment:
      <<: *store
      PAGE_TOKEN: ${PAGE_TOKEN:?Set PAGE_TOKEN to 16 or more random characters}
    ports: ["127.0.0.1:4321:4321"]

  s3:
    image: quay.io/minio/minio:RELEASE.2025-09-07T16-13-09Z
    restart: unless-stopped
    # A folder of the data directory is a bucket.
    entrypoint: [sh, -c, "mkdir -p /data/sessions && exec minio server /data"]
    environment:
      MINIO_ROOT_USER: rewind
      MINIO_ROOT_PASSWORD: ${S3_SECRET}
    volumes: ["sessions:/data"]
    ports: ["127.0.0.1:9000:9000"]
    healthcheck: { test: [CMD, mc, ready, local], interval: 2s, retries: 30 }

volumes:
  sessions:
