import { MODEL_URL } from "../support/network.js";

/** It has no vendor's shape, so only the place where it is kept shows that it is a secret. */
export const KEY = "plain-model-key-4711";

const BASE_URL = `${MODEL_URL}/v1`;
const MODEL = "gpt-4o-mini";

/**
 * The agents under test, each with its telemetry and its updates off.
 *
 * - `command` is followed by the prompt. Its first word is a program of the package, or a script in this folder.
 * - `home` holds the files of the home folder, and `keys` the variables that a replay can do without.
 * - `read`, `edit` and `shell` give a call of the agent's own tool for that job.
 * - `terminal` says how it starts in a terminal, what shows that it is ready, and what ends it.
 * - `native` marks an agent whose loop runs in a program that is not Node.
 * - `callsAre` is `unseen` if its model calls are no steps.
 */
export const AGENTS = [
  {
    name: "pi",
    package: "@mariozechner/pi-coding-agent@0.73.1",
    command: ["pi", "--provider", "local", "--model", MODEL, "-p"],
    terminal: { args: ["--provider", "local", "--model", MODEL], ready: MODEL, quit: "/quit" },
    env: { PI_OFFLINE: "1", PI_TELEMETRY: "0", PI_SKIP_VERSION_CHECK: "1" },
    home: {
      ".pi/agent/auth.json": { local: { type: "api_key", key: KEY } },
      ".pi/agent/models.json": {
        providers: { local: { baseUrl: BASE_URL, api: "openai-completions", apiKey: KEY, models: [{ id: MODEL }] } },
      },
    },
    read: (path) => ["read", { path }],
    edit: (path, oldText, newText) => ["edit", { path, edits: [{ oldText, newText }] }],
    shell: (command) => ["bash", { command }],
  },
  {
    name: "Qwen Code",
    package: "@qwen-code/qwen-code@0.24.4",
    command: ["qwen", "--yolo", "-p"],
    terminal: { args: ["--yolo"], ready: "Type your message", quit: "/quit" },
    env: { OPENAI_BASE_URL: BASE_URL, OPENAI_MODEL: MODEL, QWEN_CODE_SUPPRESS_YOLO_WARNING: "1" },
    keys: { OPENAI_API_KEY: KEY },
    home: {
      ".qwen/settings.json": {
        general: { enableAutoUpdate: false, preventSystemSleep: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "openai" } },
      },
    },
    read: (file_path) => ["read_file", { file_path }],
    edit: (file_path, old_string, new_string) => ["edit", { file_path, old_string, new_string }],
    shell: (command) => ["run_shell_command", { command, is_background: false }],
  },
  {
    name: "Gemini CLI",
    package: "@google/gemini-cli@0.72.0",
    command: ["gemini", "--yolo", "--model", "gemini-2.5-flash", "-p"],
    terminal: { args: ["--yolo", "--model", "gemini-2.5-flash"], ready: "Type your message", quit: "/quit" },
    env: { GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_CLI_TRUST_WORKSPACE: "true" },
    keys: { GEMINI_API_KEY: KEY },
    home: {
      ".gemini/settings.json": {
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: "gemini-api-key" } },
      },
    },
    read: (file_path) => ["read_file", { file_path }],
    edit: (file_path, old_string, new_string) => ["replace", { file_path, old_string, new_string, instruction: "Fix" }],
    shell: (command) => ["run_shell_command", { command }],
  },
  {
    name: "Continue CLI",
    package: "@continuedev/cli@1.5.47",
    command: ["cn", "--auto", "-p"],
    terminal: { args: ["--auto"], ready: "Ask anything", quit: "/exit" },
    env: { CONTINUE_CLI_ENABLE_TELEMETRY: "0", CONTINUE_METRICS_ENABLED: "0", CONTINUE_API_BASE: `${MODEL_URL}/` },
    home: {
      ".continue/.onboarding_complete": "",
      ".continue/config.yaml": `name: local
version: 1.0.0
schema: v1
models:
  - name: local
    provider: openai
    model: ${MODEL}
    apiBase: ${BASE_URL}
    apiKey: ${KEY}
`,
    },
    read: (filepath) => ["Read", { filepath }],
    edit: (file_path, old_string, new_string) => ["MultiEdit", { file_path, edits: [{ old_string, new_string }] }],
    shell: (command) => ["Bash", { command }],
  },
  {
    name: "Grok CLI",
    package: "@vibe-kit/grok-cli@0.0.34",
    command: ["grok", "--model", MODEL, "-p"],
    home: { ".grok/user-settings.json": { apiKey: KEY, baseURL: BASE_URL } },
    env: { GROK_BASE_URL: BASE_URL },
    read: (path) => ["view_file", { path }],
    edit: (path, old_str, new_str) => ["str_replace_editor", { path, old_str, new_str }],
    shell: (command) => ["bash", { command }],
  },
  {
    name: "Nanocoder",
    package: "@nanocollective/nanocoder@1.30.0",
    command: ["nanocoder", "--mode", "yolo", "--trust-directory", "run"],
    home: {
      ".config/nanocoder/agents.config.json": {
        nanocoder: { providers: [{ name: "local", baseUrl: BASE_URL, apiKey: KEY, models: [MODEL] }] },
      },
    },
    read: (path) => ["read_file", { path }],
    edit: (path, old_str, new_str) => ["string_replace", { path, old_str, new_str }],
    shell: (command) => ["execute_bash", { command }],
  },
  {
    name: "Claude Agent SDK",
    package: "@anthropic-ai/claude-agent-sdk@0.3.358",
    native: true,
    command: ["claude-agent.mjs"],
    env: { ANTHROPIC_BASE_URL: MODEL_URL, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", CLAUDE_CODE_MAX_RETRIES: "0" },
    keys: { ANTHROPIC_API_KEY: KEY },
    read: (file_path) => ["Read", { file_path }],
    edit: (file_path, old_string, new_string) => ["Edit", { file_path, old_string, new_string }],
    shell: (command) => ["Bash", { command }],
  },
  {
    name: "Codex CLI",
    package: "@openai/codex@0.177.3",
    native: true,
    callsAre: "unseen",
    command: ["codex", "exec", "--sandbox", "danger-full-access"],
    keys: { OPENAI_API_KEY: KEY },
    home: {
      ".codex/config.toml": `model = "${MODEL}"
model_provider = "local"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
model_providers.local = { name = "local", base_url = "${BASE_URL}", env_key = "OPENAI_API_KEY" }
`,
    },
    read: (file) => ["exec_command", { cmd: `cat ${file}` }],
    edit: (file, from, to) => ["exec_command", { cmd: `sed -i 's/${from}/${to}/' ${file}` }],
    shell: (cmd) => ["exec_command", { cmd }],
  },
  {
    name: "Copilot CLI",
    package: "@github/copilot@1.0.102",
    native: true,
    callsAre: "unseen",
    command: ["copilot", "--allow-all", "--no-auto-update", "-p"],
    env: { COPILOT_OFFLINE: "true", COPILOT_PROVIDER_BASE_URL: BASE_URL, COPILOT_MODEL: "local-model" },
    keys: { COPILOT_PROVIDER_API_KEY: KEY },
    read: (path) => ["view", { path }],
    edit: (path, old_str, new_str) => ["edit", { path, old_str, new_str }],
    shell: (command) => ["bash", { command, description: "Run" }],
  },
];
