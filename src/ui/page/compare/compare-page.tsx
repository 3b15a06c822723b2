import { Stack } from "../parts/layout.js";
import { Await, Empty } from "../parts/states.js";
import { type Route, setQuery, useTitle } from "../route.js";
import { ask } from "../server.js";
import { useLoad } from "../use-load.js";
import { AlignedRuns } from "./aligned-runs.js";

const OFFERED_SESSIONS = 200;

export function ComparePage({ query: { a, b } }: { query: Route["query"] }) {
  useTitle("Compare");
  const listed = useLoad(() => ask("sessionTree", { limit: OFFERED_SESSIONS }), []);
  const ids = listed.data?.branches.map(({ session }) => session.id) ?? [];
  return (
    <Stack>
      <div class="page-head">
        <h1>Compare</h1>
        <button type="button" disabled={!a || !b} onClick={() => setQuery({ a: b, b: a })}>
          Swap sides
        </button>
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
    </Stack>
  );
}

function Comparison({ a, b }: { a: string; b: string }) {
  const loaded = useLoad(() => ask("diff", { session: a, other: b }), [a, b]);
  return <Await loaded={loaded}>{(diff) => <AlignedRuns diff={diff} />}</Await>;
}

function Picker({ name, label, chosen, ids }: { name: string; label: string; chosen?: string; ids: string[] }) {
  return (
    <label class="field">
      <span>{label}</span>
      <select value={chosen ?? ""} onChange={(event) => setQuery({ [name]: event.currentTarget.value })}>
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
