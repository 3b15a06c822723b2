import { useEffect, useRef } from "preact/hooks";
import { duration } from "../../../base/quantities.js";
import type { StepOutline } from "../../../inspect/diff/diff-steps.js";
import { ChangeList } from "../parts/changes.js";
import { cost, Figures, tokens } from "../parts/figures.js";
import { Card } from "../parts/layout.js";
import { Await, Notice } from "../parts/states.js";
import { Block, Link, Text } from "../parts/text.js";
import { compareHref, sessionHref } from "../route.js";
import { ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { ToolCall } from "./message.js";

/** A fork's call beside the original. */
export function ForkedCall({ parentId, id }: { parentId: string; id: string }) {
  const loaded = useLoad(() => ask("forkedCall", { session: id }), [id]);
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    heading.current?.scrollIntoView({ block: "start" });
  }, [loaded.data]);

  return (
    <Await loaded={loaded}>
      {({ a, b, changes }) => (
        <>
          <h3 class="rule" ref={heading}>
            Result
          </h3>
          <div class="pair">
            <Outcome title="Original" outline={a} />
            <Outcome title="Fork" outline={b} />
          </div>
          <p class="muted">
            Saved as <Link to={sessionHref(id)}>{id}</Link> ·{" "}
            <a href={compareHref(parentId, id)}>Compare the two runs</a>
          </p>
          <ChangeList changes={changes.filter(({ side }) => side === "request")} />
        </>
      )}
    </Await>
  );
}

function Outcome({ title, outline }: { title: string; outline: StepOutline }) {
  const { name, text, toolCalls, error, durationMs } = outline;
  const model = (
    <Text as="span" class="index">
      {name}
    </Text>
  );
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
