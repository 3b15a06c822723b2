import { useContext } from "preact/hooks";
import { counted, localTime, SEPARATOR } from "../../../base/quantities.js";
import type { TurnView } from "../../../inspect/page/conversation.js";
import { patternOf } from "../../../inspect/page/find-text.js";
import { Badge } from "../parts/badges.js";
import { Await, Empty, Notice, Stack } from "../parts/layout.js";
import { usePaged } from "../parts/paged.js";
import { Block, Highlight } from "../parts/text.js";
import { toQuery } from "../route.js";
import { AgentCommand } from "./agent-command.js";
import { RowLink, useSessionAnswer, Viewed } from "./viewed.js";

/** The conversation as the customer saw it. */
export function Turns() {
  const { q = "" } = useContext(Viewed).query;
  return (
    <Highlight.Provider value={q}>
      <Stack narrow>
        <input
          type="search"
          placeholder="Search the turns"
          aria-label="Search the turns"
          value={q}
          onInput={toQuery("q")}
        />
        <Await loaded={useSessionAnswer("turns")}>{(turns) => <Conversation turns={turns} text={q} />}</Await>
      </Stack>
    </Highlight.Provider>
  );
}

function Conversation({ turns, text }: { turns: TurnView[]; text: string }) {
  const pattern = patternOf(text);
  const holdsText = ({ question, input, answer, modelAnswer, thrown }: TurnView) =>
    pattern.test([question, input, answer, modelAnswer, thrown].join("\n"));
  const { shown, more } = usePaged(turns.filter(holdsText), "turn");
  if (shown.length === 0) return <Empty title="No turn matches" />;
  const missingBefore = (turn: TurnView) => turn.number - 1 - (turns[turns.indexOf(turn) - 1]?.number ?? 0);
  return (
    <>
      {shown.map((turn) => (
        <section key={turn.number} class="turn" aria-label={`Turn ${turn.number}`}>
          {missingBefore(turn) > 0 && (
            <Notice tone="warn">{`The session lacks ${counted(missingBefore(turn), "turn")} here.`}</Notice>
          )}
          <Turn turn={turn} />
        </section>
      ))}
      {more}
    </>
  );
}

function Turn({ turn }: { turn: TurnView }) {
  const { number, startedAt, firstStep, stepCount, errors, answer, modelAnswer, thrown, ended } = turn;
  const shown = answer ?? (thrown === null ? modelAnswer : null);
  return (
    <>
      <h3>
        Turn {number}
        <span class="muted">
          {localTime(startedAt) + SEPARATOR}
          {firstStep === null ? "no steps" : <RowLink id={firstStep}>{counted(stepCount, "step")}</RowLink>}
        </span>
        {errors > 0 && <Badge tone="bad">{counted(errors, "error")}</Badge>}
      </h3>
      <Question {...turn} />
      {shown !== null && (
        <article class="card message answer" data-role="assistant">
          <Block text={shown} />
          {answer === null && (
            <p class="block muted">This is the model's last answer. What the app sent was not recorded.</p>
          )}
          {modelAnswer !== null && modelAnswer.trim() !== shown.trim() && (
            <More title="The model had said" text={modelAnswer} />
          )}
        </article>
      )}
      {thrown !== null && <Notice tone="bad">{`The handler threw: ${thrown}`}</Notice>}
      {shown === null && thrown === null && (
        <p class="muted">{ended ? "No answer was recorded." : "The turn has no end."}</p>
      )}
      <AgentCommand operation="replay" turn={number} />
    </>
  );
}

export function Question({ question, input }: { question?: string | null; input: string | null }) {
  return (
    <article class="card message question" data-role="user">
      {question ? <Block text={question} /> : <Block text={input ?? "No input was recorded."} code={input !== null} />}
      {question && input !== null && <More title="The whole input" text={input} code />}
    </article>
  );
}

function More({ title, text, code }: { title: string; text: string; code?: boolean }) {
  const query = useContext(Highlight);
  return (
    <details open={query !== "" && patternOf(query).test(text)}>
      <summary>{title}</summary>
      <Block text={text} code={code} />
    </details>
  );
}
