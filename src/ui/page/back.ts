/** What a view gets again when Back returns to it. */
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const memories = new Map<number, Map<string, unknown>>();

/** That of the present entry of the history. */
function memory(): Map<string, unknown> {
  if (!history.state) history.replaceState({ entry: Math.random() }, "");
  const { entry } = history.state;
  if (!memories.has(entry)) memories.set(entry, new Map());
  return memories.get(entry) as Map<string, unknown>;
}

export function useKept<T>(name: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState((memory().get(name) as T) ?? initial);
  memory().set(name, value);
  return [value, setValue];
}

/** For the element that scrolls. In a narrow window the whole page does. Its content comes later, and is waited for. */
export function useKeptScroll<Scroller extends HTMLElement>() {
  const ref = useRef<Scroller>(null);
  const kept = memory();
  useLayoutEffect(() => {
    const element = ref.current;
    if (!element) return;
    const [top, pageTop] = (kept.get("scroll") as [number, number] | undefined) ?? [0, 0];
    let isRestored = false;
    const observer = new ResizeObserver(() => {
      if (isRestored) return;
      element.scrollTop = top;
      scrollTo(0, pageTop);
      isRestored = element.scrollTop + scrollY >= top + pageTop - 1;
    });
    observer.observe(element.firstElementChild as Element);
    const listening = new AbortController();
    const options = { capture: true, passive: true, signal: listening.signal };
    for (const name of ["wheel", "keydown", "pointerdown"]) addEventListener(name, () => (isRestored = true), options);
    addEventListener(
      "scroll",
      () => isRestored && memory() === kept && kept.set("scroll", [element.scrollTop, scrollY]),
      options,
    );
    // So that the keys scroll it.
    if (document.activeElement === document.body) element.focus({ preventScroll: true });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [kept]);
  return ref;
}
