import { useState } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import type { ForkDraft } from "../../../operations/page/call-fork-types.js";
import { flatParts, type Message, textOf } from "../../../providers/messages.js";
import { Button } from "../parts/text.js";
import { useAnswer } from "../server.js";
import { PartView } from "./message.js";

const LAST_MESSAGES = 4;
const UNFOLD_BY = 50;

interface Props {
  step: StepView;
  edits: ForkDraft;
  edit(changes: ForkDraft): void;
}

export function ModelFields({ step, edits: { model, provider }, edit }: Props) {
  const vendors = useAnswer("choices", {}).data?.vendors ?? [];
  const isOther = (name: string | undefined) => name !== undefined && name !== step.provider;
  // Another provider has other models, and a wrong name would be found out only by a call.
  const setProvider = (name: string | undefined) => edit({ provider: name, model: isOther(name) ? "" : undefined });
  const setModel = (name: string) => edit({ model: isOther(provider) ? name : ifChanged(name, step.name) });
  return (
    <div class="pair">
      <label>
        Provider
        <select value={provider ?? ""} onChange={(event) => setProvider(event.currentTarget.value || undefined)}>
          <option value="">As recorded</option>
          {vendors.map((vendor) => (
            <option key={vendor}>{vendor}</option>
          ))}
        </select>
      </label>
      <label>
        Model
        <input
          value={model ?? step.name}
          placeholder={`Name one of ${provider ?? "the provider"}'s`}
          spellcheck={false}
          onInput={(event) => setModel(event.currentTarget.value.trim())}
        />
      </label>
    </div>
  );
}

export function MessageFields({ step, edits, edit }: Props) {
  const { messages = [] } = step.request;
  const { setMessage = [], appendUser } = edits;
  const [shown, setShown] = useState(LAST_MESSAGES);
  const opening = messages.findIndex(({ role }) => role !== "system");
  const prompts = opening < 0 ? messages : messages.slice(0, opening);
  const folded = Math.max(0, messages.length - prompts.length - shown);

  function fieldsOf(message: Message, index: number, title: string) {
    const field = (label: string, original: string, block?: number) => {
      const isThis = (one: (typeof setMessage)[number]) => one.index === index && one.block === block;
      const set = (text: string | undefined) => {
        const all = [
          ...setMessage.filter((one) => !isThis(one)),
          ...(text === undefined ? [] : [{ index, block, text }]),
        ];
        edit({ setMessage: all.length > 0 ? all : undefined });
      };
      return <Field key={`${index} ${block}`} {...{ label, original, set }} edited={setMessage.find(isThis)?.text} />;
    };
    if (isOneText(message)) return field(title, editableText(message));
    let block = 0;
    return flatParts(message).map((part) => {
      if (part.type === "text") return field(`${title}, block ${block}`, part.content, block++);
      return (
        isMedia(part) && (
          <div class="message kept">
            <PartView part={part} />
          </div>
        )
      );
    });
  }

  const history = messages.map((message, index) => {
    if (index < prompts.length + (setMessage.some((one) => one.index === index) ? 0 : folded)) return null;
    const calls = message.parts.flatMap((part) => (part.type === "tool_call" ? [`, calls ${part.name}`] : []));
    return fieldsOf(message, index, `Message ${index}: ${message.role}${calls.join("")}`);
  });
  return (
    <>
      {prompts.length <= 1 && prompts.every(isOneText) ? (
        <Field
          label="System prompt"
          original={prompts.map(textOf).join()}
          edited={edits.system}
          set={(system) => edit({ system })}
        />
      ) : (
        prompts.map((message, index) =>
          fieldsOf(message, index, `System prompt${prompts.length > 1 ? ` ${index}` : ""}`),
        )
      )}
      {folded > 0 && (
        <Button class="fold" label={counted(folded, "earlier message")} onClick={() => setShown(shown + UNFOLD_BY)} />
      )}
      {history}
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

function isMedia({ type }: Message["parts"][number]): boolean {
  return type === "blob" || type === "uri";
}

/** The others are edited block by block, so that their media and cache marks stay where they are. */
function isOneText(message: Message): boolean {
  const parts = flatParts(message);
  return !parts.some(isMedia) && parts.filter(({ type }) => type === "text").length <= 1;
}

function editableText(message: Message): string {
  const result = message.parts.find((part) => part.type === "tool_call_response");
  if (!result) return textOf(message);
  return typeof result.response === "string" ? result.response : (JSON.stringify(result.response) ?? "");
}

function ifChanged(value: string, original: string): string | undefined {
  return value === original ? undefined : value;
}
