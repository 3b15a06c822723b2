// The app's own OpenTelemetry, with one more processor. The server imports this first.
import { NodeSDK } from "@opentelemetry/sdk-node";
import { RewindSpanProcessor } from "rewind-otel";

new NodeSDK({
  serviceName: "support",
  spanProcessors: [new RewindSpanProcessor()],
  metricReaders: [],
  logRecordProcessors: [],
  autoDetectResources: false,
}).start();
