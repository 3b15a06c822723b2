import { expect } from "chai";
import { createRewind } from "rewind-otel";
import { rewindInProcess, rewindJson } from "./cli.js";

const CONVERSATIONS = 50;
const TURNS = 3;

/** Holds 50 conversations at once with a server like test/support/chat-server, and gives each one's answers. */
export function holdConversations(url) {
  const hold = async (_, number) => {
    const answers = [];
    for (let turn = 0; turn < TURNS; turn++) {
      const body = JSON.stringify({
        conversationId: `c${number}`,
        userId: `u${number}`,
        text: `<${number}> turn ${turn}`,
      });
      const response = await fetch(`${url}/chat`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body,
      });
      answers.push((await response.json()).answer);
    }
    return answers;
  };
  return Promise.all(Array.from({ length: CONVERSATIONS }, hold));
}

/** Every session holds only its own calls, and one that is found by its user replays by its handler. */
export async function expectSeparateSessions({ cwd, handler, answers, run = rewindInProcess }) {
  const library = createRewind({ store: `${cwd}/.rewind` });
  const summaries = await library.listSessionSummaries();
  expect(summaries.map(({ fidelity, stepCount }) => [fidelity, stepCount])).to.deep.equal(
    Array(CONVERSATIONS).fill(["exact", 3 * TURNS]),
  );
  for (let number = 0; number < CONVERSATIONS; number++) {
    const text = JSON.stringify((await library.replay(`c${number}`)).events());
    expect([...new Set(text.match(/<\d+>/g))]).to.deep.equal([`<${number}>`]);
  }

  const found = await rewindJson(["list", "--where", "user.id=u17"], { cwd });
  expect(found.map(({ id }) => id)).to.deep.equal(["c17"]);
  const { code, stdout, stderr } = await run(["replay", "c17", "--handler", handler], { cwd });
  expect(code, stderr).to.equal(0);
  expect(stdout).to.equal(answers[17].map((answer) => `${JSON.stringify({ answer })}\n`).join(""));
}
