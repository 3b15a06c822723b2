/** Ollama from conda-forge on loopback, with a small open model that it imports from the model's own weights. */
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { succeeded } from "../../support/agent.js";
import { start, tempDir } from "../../support/cli.js";
import { installConda } from "../support/install.js";

export const MODEL = "smollm2";
const SOURCE = "https://huggingface.co/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/main";
const FILES = [
  "config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "model.safetensors",
];
const MODELFILE = `FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
`;

/** The files are kept between runs, and each gets its name only when it is complete. */
async function downloadModel() {
  const folder = path.join(os.tmpdir(), "rewind-otel-real", MODEL);
  fs.mkdirSync(folder, { recursive: true });
  for (const name of FILES.filter((file) => !fs.existsSync(path.join(folder, file)))) {
    const response = await fetch(`${SOURCE}/${name}`);
    if (!response.ok) throw new Error(`Cannot download ${name} of the model: HTTP ${response.status}.`);
    await fs.promises.writeFile(path.join(folder, "partial"), response.body);
    fs.renameSync(path.join(folder, "partial"), path.join(folder, name));
  }
  fs.writeFileSync(path.join(folder, "Modelfile"), MODELFILE);
  return folder;
}

async function freePort() {
  const server = net.createServer();
  await promisify(server.listen.bind(server))(0, "127.0.0.1");
  const { port } = server.address();
  server.close();
  return port;
}

const addresses = (url) => ({ OLLAMA_HOST: url, OPENAI_BASE_URL: `${url}/v1`, ANTHROPIC_BASE_URL: url });

/** `env` points each SDK at it, and `nowhere` at a port where nothing listens. */
export async function startOllama() {
  const [program, folder] = await Promise.all([
    installConda("TEST_OLLAMA", "ollama", "ollama=0.24.0=cpu*"),
    downloadModel(),
  ]);
  const url = `http://127.0.0.1:${await freePort()}`;
  const env = { HOME: tempDir(), OLLAMA_HOST: url, OLLAMA_NO_CLOUD: "1" };
  const server = start(program, ["serve"], { env });
  const stop = () => server.child.kill() && server.done;
  try {
    await server.printed("Listening on");
    succeeded(await start(program, ["create", MODEL], { cwd: folder, env }).done);
  } catch (error) {
    await stop();
    throw error;
  }
  const keys = { OPENAI_API_KEY: "unused-key-0123", ANTHROPIC_API_KEY: "unused-key-4567" };
  return { env: { ...addresses(url), ...keys }, nowhere: addresses("http://127.0.0.1:9"), stop };
}
