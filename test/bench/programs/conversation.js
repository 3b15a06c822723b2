/** The text of the benchmark's conversation: the same in every process, and different in every turn. */
const SYSTEM_BYTES = 8192;
/** Half of each turn is the model's. That half is the costly one: it is stored in a response, and again in a request. */
const MESSAGE_BYTES = 1024;
const WINDOW_TURNS = 50;
const CHUNKS = 200;

export const SYSTEM = variedText(1, SYSTEM_BYTES);
export const question = (turn, length = MESSAGE_BYTES) => variedText(2 + 2 * turn, length);
export const answer = (turn, length = MESSAGE_BYTES) => variedText(3 + 2 * turn, length);

const timestamp = (turn) => new Date(Date.UTC(2026, 0, 1) + turn * 1234).toISOString();

const growing = { turns: 500, system: () => SYSTEM, history: (messages) => messages };

export const SCENARIOS = {
  growing,
  timestamp: { ...growing, system: (turn) => `It is ${timestamp(turn)}. ${SYSTEM}` },
  window: { ...growing, history: (messages) => messages.slice(1 - 2 * WINDOW_TURNS) },
  streams: { ...growing, turns: 50, stream: true },
};

export function distinctBytes({ turns }) {
  const texts = Array.from({ length: turns }, (_, turn) => question(turn) + answer(turn));
  return Buffer.byteLength(SYSTEM + texts.join(""));
}

/** The body of a Chat Completions response. */
export function completion(turn, content = answer(turn)) {
  const message = { role: "assistant", content, refusal: null };
  const choices = [{ index: 0, message, logprobs: null, finish_reason: "stop" }];
  const usage = { prompt_tokens: 2304 + 512 * turn, completion_tokens: 256, total_tokens: 2560 + 512 * turn };
  return JSON.stringify({ ...envelope(turn, "chat.completion"), choices, usage });
}

/** The same answer as server-sent events, about five characters in each. */
export function completionEvents(turn) {
  const fields = envelope(turn, "chat.completion.chunk");
  const text = answer(turn);
  const cut = (chunk) => Math.round((chunk * text.length) / CHUNKS);
  const events = Array.from({ length: CHUNKS }, (_, chunk) => {
    const delta = { role: chunk === 0 ? "assistant" : undefined, content: text.slice(cut(chunk), cut(chunk + 1)) };
    const choice = { index: 0, delta, logprobs: null, finish_reason: chunk === CHUNKS - 1 ? "stop" : null };
    return JSON.stringify({ ...fields, choices: [choice] });
  });
  return [...events, "[DONE]"].map((data) => Buffer.from(`data: ${data}\n\n`));
}

function envelope(turn, object) {
  const letters = variedText(-1 - turn, 64).replace(/\W/g, "");
  return {
    id: `chatcmpl-${letters.slice(0, 29)}`,
    object,
    created: 1767225600 + turn,
    model: "gpt-4o-mini-2024-07-18",
  };
}

/** Random words, so that no turn can be copied from another, with line ends for JSON to escape. */
function variedText(seed, length) {
  let state = Math.imul(seed, 0x9e3779b1);
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  let text = "";
  while (text.length < length) {
    const letters = Array.from({ length: 2 + below(8) }, () => 97 + below(26));
    text += String.fromCharCode(...letters) + (below(16) === 0 ? ".\n" : " ");
  }
  return text.slice(0, length);
}
