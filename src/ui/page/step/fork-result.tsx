import { useLayoutEffect, useRef } from "preact/hooks";
import { duration } from "../../../base/quantities.js";
import type { StepOutline } from "../../../inspect/diff/diff-steps.js";
import type { CallFork } from "../../../operations/page/call-fork-types.js";
import { ChangeList } from "../parts/changes.js";
import { cost, Figures, tokens } from "../parts/figures.js";
import { Card, Failure, Notice, Notices } from "../parts/layout.js";
import { Block, SessionLink, Span } from "../parts/text.js";
import { compareHref } from "../route.js";
import { Adjustments } from "./adjustments.js";
import { ToolCall } from "./message.js";

/** A fork's call as it comes in, and then beside the original. */
export function ForkResult({ parentId, fork }: { parentId: string; fork: CallFork }) {
  const { isRunning, text, warnings, error, result } = fork;
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => section.current?.scrollIntoView({ block: "nearest" }), [fork.id, isRunning]);
  return (
    <section class="stack bare" aria-label="Result" ref={section}>
      {result && <h3 class="rule">Result</h3>}
      {isRunning && text && (
        <Card title="So far" aria-label="So far">
          <Block text={text} />
        </Card>
      )}
      <Failure error={error} />
      <Notices tone="warn" of={warnings} />
      {result && <Adjustments adjustments={result.adjustments} tense="was" />}
      {result?.compared && (
        <div class="pair">
          <Outcome title="Original" outline={result.compared.a} />
          <Outcome title="Fork" outline={result.compared.b} />
        </div>
      )}
      {result && (
        <p class="muted">
          Saved as <SessionLink id={result.id} /> · <a href={compareHref(parentId, result.id)}>Compare the two runs</a>
        </p>
      )}
      <ChangeList changes={result?.compared?.changes.filter(({ side }) => side === "request") ?? []} />
    </section>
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
