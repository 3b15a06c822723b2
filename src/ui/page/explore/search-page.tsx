import { grouped } from "../../../base/quantities.js";
import type { Ranked } from "../../../explore/search/search-file.js";
import { Badge } from "../parts/badges.js";
import { cost, UNKNOWN } from "../parts/figures.js";
import { Stack, Table, TreeCell } from "../parts/layout.js";
import { Await, Notice } from "../parts/states.js";
import { Link, StepLink, Text } from "../parts/text.js";
import { compareHref, sessionHref, useTitle } from "../route.js";
import { type Answer, ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { InvestigationHead } from "./investigation-head.js";

const POLL_MS = 2000;
const STATUS_TONES = { running: "info", scored: "plain", failed: "bad", unknown: "warn", interrupted: "warn" } as const;

type Search = Answer<"savedSearch">;

export function SearchPage({ id }: { id: string }) {
  useTitle(`Search ${id}`);
  const loaded = useLoad(() => ask("savedSearch", { id }), [id], { everyMs: () => POLL_MS });
  return (
    <Stack>
      <Await loaded={loaded}>
        {(search) => (
          <>
            <InvestigationHead title={`Search ${search.id}`} file={search} rollouts={search.nodes.length}>
              from <StepLink {...search.parent} />
            </InvestigationHead>
            {search.diagnostics.map(({ message }) => (
              <Notice key={message} tone="warn">
                {message}
              </Notice>
            ))}
            <h2 class="rule">Ranking</h2>
            <Ranking search={search} />
            <h2 class="rule">Tree of rollouts</h2>
            <Rollouts search={search} />
          </>
        )}
      </Await>
    </Stack>
  );
}

function Ranking({ search: { ranking, parent } }: { search: Search }) {
  const ends = ranking.flatMap(({ interval }) => interval ?? []);
  const [least, most] = [Math.min(0, ...ends), Math.max(1, ...ends)];
  const place = (score: number) => (100 * (score - least)) / (most - least);
  const columns = ["Rank", "Candidate", "Score, 95% interval"];
  return (
    <Table label="Ranking" columns={columns} figures={["Samples", "Failed", "Unknown", "Tokens", "Best run"]}>
      {ranking.map((ranked, index) => (
        <tr key={index}>
          <td class="muted">{index + 1}</td>
          <Text as="td" class="clipped">
            {ranked.label}
          </Text>
          <td>
            <Score ranked={ranked} place={place} />
          </td>
          <td class="figure">{ranked.samples}</td>
          <td class="figure">{ranked.failed}</td>
          <td class="figure">{ranked.unknown}</td>
          <td class="figure">{grouped(ranked.tokensSpent)}</td>
          <td class="figure">{ranked.sessionId && <a href={compareHref(parent.id, ranked.sessionId)}>Compare</a>}</td>
        </tr>
      ))}
    </Table>
  );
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
  const rows = [{ depth: 0 }, ...nodes];
  return (
    <Table label="Rollouts" columns={["Rollout", "State", "Outcome"]} figures={["Score", "Cost"]}>
      <tr>
        <td class="tree" colSpan={5}>
          <div>
            <Link to={sessionHref(parent.id)}>{parent.id}</Link>
          </div>
        </td>
      </tr>
      {nodes.map((node, index) => (
        <tr key={node.id}>
          <TreeCell rows={rows} index={index + 1}>
            {node.sessionId ? <Link to={sessionHref(node.sessionId)}>{node.label}</Link> : <Text>{node.label}</Text>}
            <span class="muted">at step {node.forkedFrom.step}</span>
          </TreeCell>
          <td>
            <Badge tone={STATUS_TONES[node.status]}>{node.status}</Badge>
          </td>
          <Text as="td" class="clipped wide muted">
            {node.error ?? [node.reason, node.preview].filter(Boolean).join(" · ")}
          </Text>
          <td class="figure">{node.score?.toFixed(2) ?? UNKNOWN}</td>
          <td class="figure">{cost(node)}</td>
        </tr>
      ))}
    </Table>
  );
}
