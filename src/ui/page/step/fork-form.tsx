import { useContext, useState } from "preact/hooks";
import { flagWords } from "../../../base/advice.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import type { ForkDraft } from "../../../operations/page/call-fork-types.js";
import { Failure } from "../parts/layout.js";
import { Button } from "../parts/text.js";
import { ask, Server, useAnswer } from "../server.js";
import { AgentCommand } from "../session/agent-command.js";
import { useStored } from "../storage.js";
import type { PageError } from "../use-load.js";
import { Adjustments } from "./adjustments.js";
import { MessageFields, ModelFields } from "./fork-fields.js";
import { ForkResult } from "./fork-result.js";

const RUNNING_POLL_MS = 250;
const IDLE_POLL_MS = 2000;

/** The fork runs in the server, and the edits are kept by the browser, so both outlast the form and a reload. */
export function ForkForm({ step, span }: { step: StepView; span: string }) {
  const server = useContext(Server);
  const call = { session: step.session, span };
  const [asked, setAsked] = useState<{ count: number; isWaiting?: boolean; error?: PageError }>({ count: 0 });
  const last = useAnswer("lastFork", call, {
    version: String(asked.count),
    everyMs: (fork) => (fork?.isRunning ? RUNNING_POLL_MS : IDLE_POLL_MS),
  });
  const fork = last.data;
  const [draft, setDraft] = useStored<ForkDraft>("sessionStorage", JSON.stringify(["draft", call]));
  const edits = draft ?? fork?.edits ?? {};
  const edit = (changes: ForkDraft) => setDraft({ ...edits, ...changes });
  const lacksModel = edits.model === "";
  const preview = useAnswer("previewFork", { ...call, edits: lacksModel ? {} : edits }, { delayMs: 300 });

  async function request(send: () => Promise<unknown>) {
    setAsked({ ...asked, isWaiting: true });
    const error = await send().then(
      () => undefined,
      (failure: PageError) => failure,
    );
    setAsked({ count: asked.count + 1, error });
  }
  const start = () => request(() => ask("startFork", { ...call, edits, after: fork?.id ?? null }));
  const isRepeat = fork?.result !== undefined && String(editWords(fork.edits)) === String(editWords(edits));
  const isUnsure = fork === undefined || last.stale || asked.isWaiting;

  return (
    <>
      {/* Not a form element, where Enter in a field would spend money. */}
      <div class="fork-form">
        <ModelFields {...{ step, edits, edit }} />
        <MessageFields {...{ step, edits, edit }} />
        {!isRepeat && !fork?.isRunning && preview.data && <Adjustments {...preview.data} tense="will be" />}
        <Failure error={asked.error ?? last.error ?? (fork?.error ? undefined : preview.error)} />
        <div class="actions">
          {server?.isReadOnly && (
            <span class="muted">This server is read-only, so it makes no call. The command below does.</span>
          )}
          {server?.isReadOnly === false && (
            <>
              <button
                type="button"
                class={isRepeat ? "" : "primary"}
                onClick={start}
                disabled={isUnsure || fork?.isRunning || lacksModel}
              >
                {isRepeat ? "Ask again" : "Fork this call"}
              </button>
              {fork?.isRunning && <Button label="Cancel" onClick={() => request(() => ask("cancelFork", call))} />}
              <span class="muted" role={fork?.isRunning ? "timer" : undefined}>
                {fork?.isRunning
                  ? `Waiting for the model: ${Math.floor((fork.elapsedMs ?? 0) / 1000)} s`
                  : `${isRepeat ? "This edit has been made. Asking again makes another" : "Makes one"} live, paid call, and saves it as a new session.`}
              </span>
            </>
          )}
          {editWords(edits).length > 0 && <Button class="small" label="Undo the edits" onClick={() => setDraft({})} />}
        </div>
      </div>
      {fork && <ForkResult parentId={step.session} fork={fork} />}
      <h3 class="rule">Run the agent on from here</h3>
      {lacksModel ? (
        <p class="muted">Name a model first.</p>
      ) : (
        <AgentCommand
          operation="fork"
          words={[step.step, ...editWords(edits), ...(server?.baseUrl ? ["--base-url", server.baseUrl] : [])]}
        />
      )}
    </>
  );
}

function editWords({ system, provider, model, setMessage = [], appendUser }: ForkDraft) {
  const texts = Object.entries({ system, provider, model, appendUser });
  return [
    ...texts.flatMap(([name, text]) => (text === undefined ? [] : flagWords(name, text))),
    ...setMessage.flatMap(({ index, block, text }) => [
      "--set-message",
      block === undefined ? index : `${index}.${block}`,
      text,
    ]),
  ];
}
