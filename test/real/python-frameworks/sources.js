/** Each framework with each of its instrumentations. `calls` are the arguments of main.py. */
const OTEL = ["opentelemetry-sdk==1.45.2", "opentelemetry-exporter-otlp-proto-http==1.45.2"];
const SDKS = ["openai==3.76.1", "anthropic==2.25.0"];
const LANGGRAPH = [
  ...SDKS,
  "langgraph==1.3.6",
  "langchain==1.7.1",
  "langchain-openai==1.8.11",
  "langchain-anthropic==1.9.3",
  "langsmith==0.18.4",
  "openinference-instrumentation-langchain==0.1.90",
  "opentelemetry-instrumentation-langchain==0.62.4",
  "mlflow-tracing==3.19.0",
  "sqlparse",
];
const CLIENTS = [
  ...SDKS,
  "openai-agents==0.30.0",
  "openinference-instrumentation-openai-agents==2.6.0",
  "openinference-instrumentation-openai==0.1.81",
  "openinference-instrumentation-anthropic==3.1.0",
  "opentelemetry-instrumentation-openai==0.62.4",
  "opentelemetry-instrumentation-anthropic==0.62.4",
];
const ADK = ["google-adk==2.17.1", "openinference-instrumentation-google-adk==1.1.2"];

const bothWays = (...apis) => apis.flatMap((api) => [api, `${api}+stream`]);
const CONTENT = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "SPAN_ONLY" };

// In a stream, LangChain loses Anthropic's input count.
const langGraph = {
  agent: "langgraph",
  packages: LANGGRAPH,
  calls: bothWays("chat", "responses", "anthropic"),
  tools: true,
  miscounts: /anthropic\+stream/,
};
const sdk = { agent: "sdk", packages: CLIENTS, calls: bothWays("chat", "responses", "anthropic", "completions") };
const adk = { agent: "adk", packages: ADK, calls: bothWays("gemini"), tools: true };
// LiteLLM estimates the tokens of a stream that does not ask for them.
const liteLlm = { agent: "litellm", packages: ["litellm==1.115.1", "fastapi"], calls: bothWays("chat", "anthropic") };

/**
 * `tools` says that tools have spans. `miscounts` fits the calls whose tokens the source itself has wrong, and `noTools`
 * those whose tool definitions it does not keep.
 */
export const SOURCES = Object.entries({
  "LangGraph with LangSmith": { ...langGraph, env: { TELEMETRY: "langsmith" } },
  "LangGraph with OpenInference": { ...langGraph, env: { TELEMETRY: "openinference", INSTRUMENT: "langchain" } },
  // The Anthropic SDK's own spans would be in the same trace, beside this instrumentation's.
  "LangGraph with OpenLLMetry": {
    ...langGraph,
    env: { TELEMETRY: "openllmetry", INSTRUMENT: "langchain", ANTHROPIC_OPEN_TELEMETRY: "false" },
  },
  "LangGraph with MLflow": { ...langGraph, env: { TELEMETRY: "mlflow", INSTRUMENT: "langchain" } },
  "OpenAI Agents with OpenInference": {
    agent: "openai_agents",
    packages: CLIENTS,
    calls: bothWays("chat", "responses"),
    env: { TELEMETRY: "openinference", INSTRUMENT: "openai_agents" },
    tools: true,
    noTools: /chat/,
  },
  "Pydantic AI": {
    agent: "pydantic_ai",
    packages: [...SDKS, "pydantic-ai-slim[openai,anthropic]==2.85.0"],
    calls: bothWays("chat", "responses", "anthropic"),
    env: { TELEMETRY: "pydantic_ai" },
    tools: true,
  },
  "Google ADK": { ...adk, env: { TELEMETRY: "otel", ...CONTENT } },
  "Google ADK's first schema": { ...adk, env: { TELEMETRY: "otel", ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN: "1" } },
  "Google ADK with OpenInference": { ...adk, env: { TELEMETRY: "openinference", INSTRUMENT: "google_adk" } },
  LiteLLM: { ...liteLlm, env: { TELEMETRY: "litellm" }, miscounts: /chat\+stream/ },
  "LiteLLM's second callback": {
    ...liteLlm,
    calls: [...liteLlm.calls, "completions"],
    env: { TELEMETRY: "litellm", LITELLM_OTEL_V2: "true", ...CONTENT },
    miscounts: /chat\+stream/,
  },
  "the SDKs with LangSmith": {
    ...sdk,
    packages: LANGGRAPH,
    env: { TELEMETRY: "langsmith" },
    miscounts: /completions\+stream/,
  },
  "the SDKs with Langfuse": {
    ...sdk,
    packages: [...SDKS, "langfuse==5.4.0"],
    calls: bothWays("chat", "responses"),
    env: { TELEMETRY: "langfuse" },
  },
  "the SDKs with OpenInference": { ...sdk, env: { TELEMETRY: "openinference", INSTRUMENT: "openai anthropic" } },
  // It adds the token that Anthropic's stream begins with to the total that it ends with.
  "the SDKs with OpenLLMetry": {
    ...sdk,
    env: { TELEMETRY: "openllmetry", INSTRUMENT: "openai anthropic" },
    miscounts: /anthropic\+stream/,
  },
  // It has no span for Anthropic's `stream()`.
  "the SDKs with MLflow": {
    ...sdk,
    packages: LANGGRAPH,
    calls: sdk.calls.filter((call) => call !== "anthropic+stream"),
    env: { TELEMETRY: "mlflow", INSTRUMENT: "openai anthropic" },
  },
}).map(([name, source]) => ({ name, ...source, packages: [...OTEL, ...source.packages] }));
