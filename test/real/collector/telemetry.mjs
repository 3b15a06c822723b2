// Starts the OpenTelemetry SDK, which reads its OTEL_* variables, with the instrumentations that INSTRUMENTATIONS lists.
import { OpenAIInstrumentation as OpenInference } from "@arizeai/openinference-instrumentation-openai";
import { OpenAIInstrumentation } from "@opentelemetry/instrumentation-openai";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { RewindInstrumentation } from "rewind-otel";

const KNOWN = {
  rewind: () => new RewindInstrumentation(),
  openinference: () => new OpenInference(),
  // This one puts the messages in log records.
  opentelemetry: () => new OpenAIInstrumentation({ captureMessageContent: true }),
};

const instrumentations = process.env.INSTRUMENTATIONS?.split(",").map((name) => KNOWN[name]());
const sdk = new NodeSDK({ instrumentations, autoDetectResources: false });
sdk.start();
process.once("beforeExit", () => sdk.shutdown());
