import { withFlags } from "../../../base/advice.js";
import { grouped } from "../../../base/quantities.js";
import type { Ranked } from "../../../explore/search/search-file.js";
import { Badge } from "../parts/badges.js";
import { cost, UNKNOWN } from "../parts/figures.js";
import { Await, Notices, Page } from "../parts/layout.js";
import { type Column, Table, TreeLines } from "../parts/table.js";
import { Link, SessionLink, Text } from "../parts/text.js";
import { compareHref, sessionHref, useTitle } from "../route.js";
import { type Reply, useAnswer, WATCH } from "../server.js";
import { InvestigationHead, WhyStopped } from "./investigation-head.js";

const STATUS_TONES = { running: "info", scored: "plain", failed: "bad", unknown: "warn", interrupted: "warn" } as const;

type Search = Reply<"savedSearch">;
type Rollout = Search["nodes"][number];

export function SearchPage({ id }: { id: string }) {
  useTitle(`Search ${id}`);
  const loaded = useAnswer("savedSearch", { id }, WATCH);
  return (
    <Page>
      <Await loaded={loaded}>
        {(search) => (
          <>
            <InvestigationHead title={`Search ${search.id}`} file={search} rollouts={search.nodes.length}>
              from <SessionLink {...search.parent} />
            </InvestigationHead>
            <Notices tone="warn" of={search.diagnostics.map(({ message }) => message)} />
            <WhyStopped state={search.state} />
            <h2 class="rule">Ranking</h2>
            <Ranking search={search} />
            <h2 class="rule">Tree of rollouts</h2>
            <Rollouts search={search} />
          </>
        )}
      </Await>
    </Page>
  );
}

function Ranking({ search: { ranking, parent } }: { search: Search }) {
  const ends = ranking.flatMap(({ interval }) => interval ?? []);
  const [least, most] = [Math.min(0, ...ends), Math.max(1, ...ends)];
  const place = (score: number) => (100 * (score - least)) / (most - least);
  const compare = ({ sessionId }: Ranked) => sessionId && <a href={compareHref(parent.id, sessionId)}>Compare</a>;
  const columns: Column<Ranked>[] = [
    { title: "Rank", class: "muted", cell: (_, index) => index + 1 },
    { title: "Candidate", class: "wrapped", cell: ({ label }) => label },
    { title: "Score, 95% interval", cell: (ranked) => <Score ranked={ranked} place={place} /> },
    { title: "Samples", class: "figure", cell: ({ samples }) => samples },
    { title: "Failed", class: "figure", cell: ({ failed }) => failed },
    { title: "Unknown", class: "figure", cell: ({ unknown }) => unknown },
    { title: "Tokens", class: "figure", cell: ({ tokensSpent }) => grouped(tokensSpent) },
    { title: "Best run", class: "figure", cell: compare },
  ];
  return <Table label="Ranking" columns={columns} rows={ranking} />;
}

function Score({ ranked: { score, interval }, place }: { ranked: Ranked; place(score: number): number }) {
  if (score === null) return <>{UNKNOWN}</>;
  if (interval === null) return <b>{score.toFixed(2)}</b>;
  const [low, high] = interval;
  return (
    <span class="score">
      <b>{score.toFixed(2)}</b>
      <span class="interval">
        <i style={{ left: `${place(low)}%`, right: `${100 - place(high)}%` }} />
        <i class="mean" style={{ left: `${place(score)}%` }} />
      </span>
      <span class="muted">{`${low.toFixed(2)} to ${high.toFixed(2)}`}</span>
    </span>
  );
}

function Rollouts({ search: { nodes, parent } }: { search: Search }) {
  const name = ({ sessionId, label, forkedFrom }: Rollout, index: number) => (
    <div>
      <TreeLines rows={nodes} index={index} />
      {sessionId ? <Link to={sessionHref(sessionId)}>{label}</Link> : <Text>{label}</Text>}
      <span class="muted">at step {forkedFrom.step}</span>
    </div>
  );
  const outcome = ({ error, reason, preview }: Rollout) =>
    error ? withFlags(error) : [reason, preview].filter(Boolean).join(" · ");
  const columns: Column<Rollout>[] = [
    { title: "Rollout", class: "tree long", cell: name },
    { title: "State", cell: ({ status }) => <Badge tone={STATUS_TONES[status]}>{status}</Badge> },
    { title: "Outcome", class: "wrapped half muted", cell: outcome },
    { title: "Score", class: "figure", cell: ({ score }) => score?.toFixed(2) ?? UNKNOWN },
    { title: "Cost", class: "figure", cell: cost },
  ];
  return (
    <Table label="Rollouts" columns={columns} rows={nodes}>
      <tr>
        <td class="tree" colSpan={columns.length}>
          <div>
            <SessionLink id={parent.id} />
          </div>
        </td>
      </tr>
    </Table>
  );
}
