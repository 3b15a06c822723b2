import { useState } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import type { AlignedSteps, SessionDiff } from "../../../inspect/diff/diff-sessions.js";
import type { SessionSummary } from "../../../inspect/summary.js";
import { Badge, KindIcon, ProvenanceBadge, StateBadges } from "../parts/badges.js";
import { changeTitle, Pieces } from "../parts/changes.js";
import { SessionFigures, tokens } from "../parts/figures.js";
import { FileDiffs } from "../parts/files.js";
import { Await, Empty, Notice, Page } from "../parts/layout.js";
import { Button, Link, SessionLink, Text } from "../parts/text.js";
import { report } from "../report.js";
import { type Route, sessionHref, setQuery, toQuery, useTitle } from "../route.js";
import { useAnswer } from "../server.js";

const OFFERED_SESSIONS = 200;

export function ComparePage({ query: { a, b } }: { query: Route["query"] }) {
  useTitle("Compare");
  if (!report) return <Chooser a={a} b={b} />;
  return (
    <Page>
      <h1>Compare</h1>
      <Comparison key={`${a} ${b}`} a={a ?? ""} b={b ?? ""} />
    </Page>
  );
}

function Chooser({ a, b }: Route["query"]) {
  const listed = useAnswer("sessionTree", { limit: OFFERED_SESSIONS });
  const ids = listed.data?.branches.map(({ session }) => session.id) ?? [];
  return (
    <Page>
      <div class="page-head">
        <h1>Compare</h1>
        <Button label="Swap sides" disabled={!a || !b} onClick={() => setQuery({ a: b, b: a })} />
      </div>
      <div class="pair">
        <Picker name="a" label="Left" chosen={a} ids={ids} />
        <Picker name="b" label="Right" chosen={b} ids={ids} />
      </div>
      {a && b ? (
        <Comparison key={`${a} ${b}`} a={a} b={b} />
      ) : (
        <Await loaded={listed}>
          {() => <Empty title="Choose two runs">They are shown side by side, from their first difference.</Empty>}
        </Await>
      )}
    </Page>
  );
}

function Comparison({ a, b }: { a: string; b: string }) {
  const loaded = useAnswer("diff", { session: a, other: b });
  return <Await loaded={loaded}>{(diff) => <AlignedRuns diff={diff} />}</Await>;
}

function Picker({ name, label, chosen, ids }: { name: string; label: string; chosen?: string; ids: string[] }) {
  return (
    <label class="field">
      <span>{label}</span>
      <select value={chosen ?? ""} onChange={toQuery(name)}>
        <option value="">Choose a session</option>
        {[...new Set([...ids, ...(chosen ? [chosen] : [])])].map((id) => (
          <option key={id} value={id}>
            {id}
          </option>
        ))}
      </select>
    </label>
  );
}

const PAGE_SIZE = 100;

const STATUSES = {
  same: { tone: "plain", title: "same" },
  carried: { tone: "plain", title: "differs only as above" },
  changed: { tone: "accent", title: "changed" },
  added: { tone: "good", title: "only on the right" },
  removed: { tone: "bad", title: "only on the left" },
} as const;

function AlignedRuns({ diff }: { diff: SessionDiff }) {
  const first = diff.firstDifference?.row ?? diff.steps.length;
  const [from, setFrom] = useState(first);
  const [to, setTo] = useState(first + PAGE_SIZE);
  const showEarlier = () => setFrom(Math.max(0, from - PAGE_SIZE));
  const laterLabel = `Show more of the last ${counted(diff.steps.length - to, "step")}`;
  return (
    <>
      <div class="pair">
        <Run session={diff.a} />
        <Run session={diff.b} />
      </div>
      {diff.same && <Notice tone="info">The two runs are the same.</Notice>}
      {diff.exitDiffers && <Notice tone="warn">The agent's exit differs.</Notice>}
      {from > 0 && <Button class="fold" label={`Show ${counted(from, "equal step")}`} onClick={showEarlier} />}
      {diff.steps.slice(from, to).map((row, index) => (
        <>
          {from + index === first && <h3 class="rule">First difference</h3>}
          <section class="aligned" data-status={row.status}>
            <Side row={row} side="a" id={diff.a.id} />
            <Side row={row} side="b" id={diff.b.id} />
          </section>
        </>
      ))}
      {to < diff.steps.length && <Button class="fold" label={laterLabel} onClick={() => setTo(to + PAGE_SIZE)} />}
      {diff.files.length > 0 && <h3 class="rule">The files as each run left them</h3>}
      <FileDiffs files={diff.files} />
    </>
  );
}

function Run({ session }: { session: SessionSummary }) {
  return (
    <section class="card outcome">
      <h3>
        <SessionLink id={session.id} />
        <StateBadges session={session} />
      </h3>
      <SessionFigures session={session} />
    </section>
  );
}

function Side({ row, side, id }: { row: AlignedSteps; side: "a" | "b"; id: string }) {
  const step = row[side];
  if (!step) return <div class="absent" />;
  const text = side === "a" ? "before" : "after";
  const changes = row.changes.filter((change) => change[text] !== null);
  const { tone, title } = STATUSES[row.status];
  return (
    <div class="side">
      <h3>
        <KindIcon kind={step.kind} />
        <Link to={sessionHref(id, { step: step.step })}>{`${step.step}  ${step.name}`}</Link>
        {step.provenance !== "live" && <ProvenanceBadge provenance={step.provenance} />}
        {(side === "b" || !row.b) && <Badge tone={tone}>{title}</Badge>}
        <span class="index">{tokens(step)}</span>
      </h3>
      {changes.map((change, index) => (
        <div key={index}>
          <Text as="h4">{changeTitle(change)}</Text>
          <Pieces change={change} side={text} />
        </div>
      ))}
      <FileDiffs files={row.files[side]} />
    </div>
  );
}
