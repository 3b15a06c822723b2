import { useContext, useState } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import { patternOf } from "../../../inspect/page/find-text.js";
import type { StepView } from "../../../inspect/page/step-view.js";
import { type ToolDefinition, toolCallsOf } from "../../../providers/messages.js";
import { Notice } from "../parts/layout.js";
import { Block, Button, Code, Highlight, Text } from "../parts/text.js";
import { MessageCard } from "./message.js";

/** A history this short is shown whole. */
const SHORT_HISTORY = 6;
const UNFOLD_BY = 200;
/** How many messages a search brings out of the fold. */
const MOST_FOUND = 10;

export function Chat({ step }: { step: StepView }) {
  const { messages = [], tools = [], previousResponseId: earlierId } = step.request;
  const { kept } = step.rebuilt ?? {};
  const unkept = kept?.input ? "system prompt" : "messages";
  const changes = new Map(step.since?.changes.filter(({ after }) => after !== null).map((one) => [one.message, one]));
  const opening = messages[0]?.role === "system" ? 1 : 0;
  const lastAnswer = messages.findLastIndex(({ role }) => role === "assistant");
  const firstNew = messages.findIndex((_, index) => index >= opening && changes.has(index));
  const history = Math.max(0, (firstNew < 0 ? lastAnswer : Math.min(firstNew, lastAnswer)) - opening);

  const [unfolded, setUnfolded] = useState(0);
  const query = useContext(Highlight);
  const isFound = (value: unknown) => query !== "" && patternOf(query).test(JSON.stringify(value));
  const folded = messages.length <= SHORT_HISTORY ? 0 : Math.max(0, history - unfolded);
  const foldLabel = `Show ${folded > UNFOLD_BY ? `${UNFOLD_BY} of ` : ""}${counted(folded, "earlier message")}`;
  const found = messages.flatMap((message, index) =>
    index >= opening && index < opening + folded && isFound(message.parts) ? [index] : [],
  );
  const calls = new Map(messages.flatMap(toolCallsOf).map(({ id, name }) => [id, name]));
  const card = (index: number) => {
    const message = messages[index];
    const change = changes.get(index);
    const badge = change && (change.before === null ? "new" : "changed");
    return message && <MessageCard key={index} message={message} index={index} badge={badge} calls={calls} />;
  };

  return (
    <>
      {kept && !kept.system && <Notice tone="warn">The spans did not keep the {unkept}.</Notice>}
      {earlierId && <Notice tone="info">{`The provider keeps the earlier turns, under ${earlierId}.`}</Notice>}
      {opening > 0 && card(0)}
      {tools.length > 0 && <Tools tools={tools} open={isFound(tools)} />}
      {found.slice(-MOST_FOUND).map(card)}
      {folded > 0 && <Button class="fold" label={foldLabel} onClick={() => setUnfolded(unfolded + UNFOLD_BY)} />}
      {messages.map((_, index) => index >= opening + folded && card(index))}
      <section class="response" aria-label="Response">
        <h3 class="rule">Response</h3>
        {step.response.messages?.map((message, index) => (
          <MessageCard key={index} message={message} isAnswer />
        ))}
        {!step.response.messages?.length && <p class="muted">No answer was stored.</p>}
      </section>
    </>
  );
}

function Tools({ tools, open }: { tools: ToolDefinition[]; open: boolean }) {
  return (
    <details class="card" open={open}>
      <summary>
        <b>{counted(tools.length, "tool")}</b> <Text>{tools.map(({ name }) => name).join(", ")}</Text>
      </summary>
      {tools.map(({ name, description, parameters }) => (
        <div key={name} class="call">
          <Text as="h4">{name}</Text>
          {description && <Block text={description} />}
          {parameters !== undefined && <Code value={parameters} />}
        </div>
      ))}
    </details>
  );
}
