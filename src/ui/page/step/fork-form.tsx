import { useEffect, useRef, useState } from "preact/hooks";
import { counted, duration } from "../../../base/quantities.js";
import type { StepOutline } from "../../../inspect/diff/diff-steps.js";
import type { StepView } from "../../../inspect/step-view.js";
import { type Message, textOf } from "../../../providers/messages.js";
import type { ForkDraft } from "../../server/commands.js";
import { ChangeList } from "../parts/changes.js";
import { cost, Figures, tokens } from "../parts/figures.js";
import { Await, Card, Failure, Notice } from "../parts/layout.js";
import { Block, Button, Command, SessionLink, Span } from "../parts/text.js";
import { compareHref, setQuery } from "../route.js";
import { ask, useAnswer } from "../server.js";
import { type PageError, useLoad } from "../use-load.js";
import { ToolCall } from "./message.js";

const LAST_MESSAGES = 4;
const UNFOLD_BY = 50;

/** What was typed, by step, so that a look at another tab or step does not lose it. */
const drafts = new Map<string, ForkDraft>();

export function ForkForm({ step, forkId }: { step: StepView; forkId: string | undefined }) {
  const target = { session: step.session, step: step.step, spanId: step.spanId };
  const draftKey = JSON.stringify(target);
  const [edits, setEdits] = useState(drafts.get(draftKey) ?? {});
  const [sending, setSending] = useState<{ busy?: boolean; error?: PageError }>({});
  const form = useRef<HTMLDivElement>(null);
  const vendors = useAnswer("vendors", {});
  const command = useLoad(() => ask("forkCommand", { ...target, edits }), [edits], { delayMs: 200 });

  function edit(changes: ForkDraft) {
    drafts.set(draftKey, { ...edits, ...changes });
    setEdits({ ...edits, ...changes });
  }
  const setModel = (name: string) => edit({ model: ifChanged(name.trim(), step.name) });
  const setProvider = (name: string) => edit({ provider: ifChanged(name, "") });

  async function send() {
    setSending({ busy: true });
    try {
      const id = await ask("forkCall", { ...target, edits });
      if (form.current?.isConnected) setQuery({ step: step.step, fork: id });
      setSending({});
    } catch (error) {
      setSending({ error: error as PageError });
    }
  }

  return (
    <>
      {/* Not a form element, where Enter in a field would spend money. */}
      <div class="fork-form" ref={form}>
        <div class="pair">
          <label>
            Model
            <input defaultValue={edits.model ?? step.name} onInput={(event) => setModel(event.currentTarget.value)} />
          </label>
          <label>
            Provider
            <select value={edits.provider ?? ""} onChange={(event) => setProvider(event.currentTarget.value)}>
              <option value="">As recorded</option>
              {vendors.data?.map((vendor) => (
                <option key={vendor}>{vendor}</option>
              ))}
            </select>
          </label>
        </div>
        <MessageFields messages={step.request.messages ?? []} edits={edits} edit={edit} />
        <div class="actions">
          <button type="button" class="primary" onClick={send} disabled={sending.busy || edits.model === ""}>
            {sending.busy ? "Waiting for the model…" : "Fork this call"}
          </button>
          <span class="muted">Makes one live, paid call and saves it as a new session.</span>
        </div>
        <Failure error={sending.error} />
      </div>
      {forkId && <ForkedCall key={forkId} parentId={step.session} id={forkId} />}
      <h3 class="rule">Run the agent on from here</h3>
      <Await loaded={command}>{(text) => <Command text={text} stale={command.stale} />}</Await>
      <p class="muted">The agent's command comes from the session. Read it before you run it.</p>
    </>
  );
}

function MessageFields(props: { messages: Message[]; edits: ForkDraft; edit(changes: ForkDraft): void }) {
  const { messages, edits, edit } = props;
  const [shown, setShown] = useState(LAST_MESSAGES);
  const opening = messages.findIndex(({ role }) => role !== "system");
  const prompts = opening < 0 ? messages : messages.slice(0, opening);
  const folded = Math.max(0, messages.length - prompts.length - shown);
  const unfold = () => setShown(shown + UNFOLD_BY);
  const systemPrompt = prompts.map(textOf).join("\n\n");
  const { setMessage = [], appendUser } = edits;

  const fields = messages.map((message, index) => {
    const edited = setMessage.find((one) => one.index === index)?.text;
    if (index < prompts.length + (edited === undefined ? folded : 0)) return null;
    const set = (text: string | undefined) => {
      const others = setMessage.filter((one) => one.index !== index);
      const all = text === undefined ? others : [...others, { index, text }];
      edit({ setMessage: all.length > 0 ? all : undefined });
    };
    const calls = message.parts.flatMap((part) => (part.type === "tool_call" ? [`, calls ${part.name}`] : []));
    const label = `Message ${index}: ${message.role}${calls.join("")}`;
    return <Field key={index} label={label} original={editableText(message)} edited={edited} set={set} />;
  });
  return (
    <>
      <Field label="System prompt" original={systemPrompt} edited={edits.system} set={(system) => edit({ system })} />
      {folded > 0 && <Button class="fold" label={counted(folded, "earlier message")} onClick={unfold} />}
      {fields}
      <Field label="Add a user message" original="" edited={appendUser} set={(text) => edit({ appendUser: text })} />
    </>
  );
}

function Field(props: { label: string; original: string; edited?: string; set(text: string | undefined): void }) {
  const { label, original, edited, set } = props;
  // A text area gives every line end back as a line feed, which is no edit.
  const unedited = original.replace(/\r\n?/g, "\n");
  return (
    <label class={edited === undefined ? "" : "edited"}>
      {label}
      <textarea value={edited ?? unedited} onInput={(event) => set(ifChanged(event.currentTarget.value, unedited))} />
    </label>
  );
}

function editableText(message: Message): string {
  const result = message.parts.find((part) => part.type === "tool_call_response");
  if (!result) return textOf(message);
  return typeof result.response === "string" ? result.response : (JSON.stringify(result.response) ?? "");
}

function ifChanged(value: string, original: string): string | undefined {
  return value === original ? undefined : value;
}

/** A fork's call beside the original. */
function ForkedCall({ parentId, id }: { parentId: string; id: string }) {
  const loaded = useAnswer("forkedCall", { session: id });
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.scrollIntoView({ block: "start" });
  }, [loaded.data]);

  return (
    <Await loaded={loaded}>
      {({ a, b, changes, adjustments }) => (
        <>
          <h3 class="rule" ref={heading}>
            Result
          </h3>
          <div class="pair">
            <Outcome title="Original" outline={a} />
            <Outcome title="Fork" outline={b} />
          </div>
          {adjustments.map(({ path, change }) => (
            <Notice key={path + change} tone="warn">
              Changed in the request, {path}: {change}.
            </Notice>
          ))}
          <p class="muted">
            Saved as <SessionLink id={id} /> · <a href={compareHref(parentId, id)}>Compare the two runs</a>
          </p>
          <ChangeList changes={changes.filter(({ side }) => side === "request")} />
        </>
      )}
    </Await>
  );
}

function Outcome({ title, outline }: { title: string; outline: StepOutline }) {
  const { name, text, toolCalls, error, durationMs } = outline;
  const model = <Span class="index">{name}</Span>;
  return (
    <Card title={title} class="card outcome" aria-label={title} beside={model}>
      {error && <Notice tone="bad">{error}</Notice>}
      {text && <Block text={text} />}
      {toolCalls.map((call, index) => (
        <ToolCall key={index} name={call.name} value={call.arguments} />
      ))}
      <Figures of={{ Tokens: tokens(outline), Cost: cost(outline), Duration: duration(durationMs) }} />
    </Card>
  );
}
