import { useState } from "preact/hooks";
import { counted } from "../../../base/quantities.js";
import type { AlignedSteps, SessionDiff } from "../../../inspect/diff/diff-sessions.js";
import type { SessionSummary } from "../../../inspect/summary.js";
import { Badge, ProvenanceBadge, StateBadges } from "../parts/badges.js";
import { changeTitle, Pieces } from "../parts/changes.js";
import { SessionFigures, tokens } from "../parts/figures.js";
import { KindIcon } from "../parts/icon.js";
import { Notice } from "../parts/states.js";
import { Link, Text } from "../parts/text.js";
import { sessionHref } from "../route.js";

const PAGE_SIZE = 100;

const STATUSES = {
  same: { tone: "plain", title: "same" },
  carried: { tone: "plain", title: "differs only as above" },
  changed: { tone: "accent", title: "changed" },
  added: { tone: "good", title: "only on the right" },
  removed: { tone: "bad", title: "only on the left" },
} as const;

export function AlignedRuns({ diff }: { diff: SessionDiff }) {
  const first = diff.firstDifference?.row ?? diff.steps.length;
  const [from, setFrom] = useState(first);
  const [to, setTo] = useState(first + PAGE_SIZE);
  return (
    <>
      <div class="pair">
        <Run session={diff.a} />
        <Run session={diff.b} />
      </div>
      {diff.same && <Notice tone="info">The two runs are the same.</Notice>}
      {diff.exitDiffers && <Notice tone="warn">The agent's exit differs.</Notice>}
      {from > 0 && (
        <button type="button" class="fold" onClick={() => setFrom(Math.max(0, from - PAGE_SIZE))}>
          Show {counted(from, "equal step")}
        </button>
      )}
      {diff.steps.slice(from, to).map((row, index) => (
        <>
          {from + index === first && <h3 class="rule">First difference</h3>}
          <section class="aligned" data-status={row.status}>
            <Side row={row} side="a" id={diff.a.id} />
            <Side row={row} side="b" id={diff.b.id} />
          </section>
        </>
      ))}
      {to < diff.steps.length && (
        <button type="button" class="fold" onClick={() => setTo(to + PAGE_SIZE)}>
          Show more of the last {counted(diff.steps.length - to, "step")}
        </button>
      )}
    </>
  );
}

function Run({ session }: { session: SessionSummary }) {
  return (
    <section class="card outcome">
      <h3>
        <Link to={sessionHref(session.id)}>{session.id}</Link>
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
      {row.changes.map(
        (change, index) =>
          change[text] !== null && (
            <div key={index}>
              <Text as="h4">{changeTitle(change)}</Text>
              <Pieces change={change} side={text} />
            </div>
          ),
      )}
    </div>
  );
}
