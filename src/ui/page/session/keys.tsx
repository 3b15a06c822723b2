/** The timeline's keys. They are single keys, pressed anywhere but in a field. */
import { useLayoutEffect } from "preact/hooks";
import type { Row } from "../../../inspect/page/session-view.js";

const PANE = ".step .scroll";
/** How much of the pane's height a page is. The answer may cover the rest. */
const PAGE = 0.6;

const find = (selector: string) => document.querySelector<HTMLElement>(selector);

/** `at` gives the place of the chosen row. It returns the handler for the search field. */
export function useTimelineKeys(rows: Row[], at: () => number, choose: (row: Row | undefined) => void) {
  const move = (by: number) => choose(rows[at() + by]);
  const toPane = () => find(PANE)?.focus();
  const toList = () => find('.row[aria-current="true"]')?.focus();
  const toTab = (side: "previousElementSibling" | "nextElementSibling") =>
    (find(".step .tabs [aria-current]")?.[side] as HTMLElement | undefined)?.click();
  const scrollPane = (pages: number) => {
    const pane = find(PANE);
    const scroller = pane && pane.scrollHeight > pane.clientHeight ? pane : document.documentElement;
    scroller.scrollBy(0, pages * PAGE * scroller.clientHeight);
  };
  const anywhere = {
    j: () => move(1),
    k: () => move(-1),
    e: () => choose([...rows.slice(at() + 1), ...rows].find(({ failed }) => failed)),
    "/": () => (find(".steps input") as HTMLInputElement).select(),
    "[": () => toTab("previousElementSibling"),
    "]": () => toTab("nextElementSibling"),
    PageDown: () => scrollPane(1),
    PageUp: () => scrollPane(-1),
  };
  // In the pane, the other arrows, Home and End are the browser's, and scroll.
  const inPane = { ...anywhere, ArrowLeft: toList, Escape: toList };
  const inList = {
    ...anywhere,
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Home: () => choose(rows[0]),
    End: () => choose(rows.at(-1)),
    ArrowRight: toPane,
  };

  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      const target = event.target instanceof Element ? event.target : document.body;
      const onRow = target.matches("body, .row") && { Enter: toPane };
      const actions: Record<string, (() => void) | undefined> = target.closest(".step")
        ? inPane
        : { ...inList, ...onRow };
      const action = actions[event.key];
      const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
      if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });

  return (event: KeyboardEvent) => {
    if (event.key === "Enter") choose(rows.at((at() + (event.shiftKey ? -1 : 1)) % rows.length));
    if (event.key === "Escape") (event.target as HTMLElement).blur();
  };
}

export function KeyHints() {
  return (
    <span class="keys">
      <kbd>j</kbd> <kbd>k</kbd> step <kbd>→</kbd> its pane <kbd>]</kbd> next tab <kbd>e</kbd> next error <kbd>/</kbd>{" "}
      search
    </span>
  );
}
