/** The text of the benchmark's conversation: the same in every process, and different in every turn. */
export const TURNS = 500;
const SYSTEM_BYTES = 8192;
/** Half of each turn is the model's. That half is the costly one: it is stored in a response, and again in a request. */
const MESSAGE_BYTES = 1024;
const WINDOW_TURNS = 50;

export const SYSTEM = variedText(1, SYSTEM_BYTES);
export const question = (turn) => variedText(2 + 2 * turn, MESSAGE_BYTES);
export const answer = (turn) => variedText(3 + 2 * turn, MESSAGE_BYTES);

const timestamp = (turn) => new Date(Date.UTC(2026, 0, 1) + turn * 1234).toISOString();

/** `limit` is the most that a session may take on disk, as a multiple of the distinct text. */
export const SCENARIOS = {
  growing: { limit: 2.5, system: () => SYSTEM, history: (messages) => messages },
  timestamp: { limit: 3, system: (turn) => `It is ${timestamp(turn)}. ${SYSTEM}`, history: (messages) => messages },
  window: { limit: 3, system: () => SYSTEM, history: (messages) => messages.slice(1 - 2 * WINDOW_TURNS) },
};

export function distinctBytes() {
  const turns = Array.from({ length: TURNS }, (_, turn) => question(turn) + answer(turn));
  return Buffer.byteLength(SYSTEM + turns.join(""));
}

/** The body of a Chat Completions response. */
export function completion(turn) {
  const usage = { prompt_tokens: 2304 + 512 * turn, completion_tokens: 256, total_tokens: 2560 + 512 * turn };
  const message = { role: "assistant", content: answer(turn), refusal: null };
  return JSON.stringify({
    id: `chatcmpl-${variedText(-1 - turn, 64)
      .replace(/\W/g, "")
      .slice(0, 29)}`,
    object: "chat.completion",
    created: 1767225600 + turn,
    model: "gpt-4o-mini-2024-07-18",
    choices: [{ index: 0, message, logprobs: null, finish_reason: "stop" }],
    usage,
  });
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
