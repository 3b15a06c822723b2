import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { Await } from "../parts/layout.js";
import { report } from "../report.js";
import { ask } from "../server.js";
import { Viewed } from "../session/viewed.js";
import { useLoad } from "../use-load.js";
import { GroupPane } from "./group-pane.js";
import { StepPane } from "./step-pane.js";

/** A held key repeats faster than this, so the steps that it passes over are not asked for. */
const HELD_KEY_MS = 40;

/** The chosen step or group, scrolled to what is being searched for. */
export function RowPane({ span }: { span: string }) {
  const { view, query } = useContext(Viewed);
  const load = async () => ({ span, ...(await ask("row", { session: view.session.id, span })) });
  const loaded = useLoad(load, [span, view.version], { delayMs: report ? 0 : HELD_KEY_MS });
  const shown = loaded.data?.span;
  const pane = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    const scroller = pane.current?.querySelector(".scroll");
    // In a narrow window the whole page would move, and take away the field in which the user is typing.
    const mayScroll =
      scroller && (scroller.scrollHeight > scroller.clientHeight || !document.activeElement?.matches("input"));
    if (mayScroll) scroller.querySelector("mark")?.scrollIntoView({ block: "center" });
  }, [shown, query.q, query.tab]);

  const isBehind = shown !== span;
  return (
    <section
      class="step"
      ref={pane}
      aria-label={`The chosen ${loaded.data?.group ? "group" : "step"}`}
      aria-busy={isBehind && !loaded.error}
      inert={isBehind && !loaded.error}
    >
      <Await loaded={loaded}>
        {({ span, step, group }) =>
          step ? <StepPane key={span} {...{ span, step }} /> : <GroupPane key={span} group={group} />
        }
      </Await>
    </section>
  );
}
