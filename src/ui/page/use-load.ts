import { useLayoutEffect, useRef, useState } from "preact/hooks";

const RETRY_MS = 1000;

export type PageError = { message: string; next?: string; status?: number };

export interface Loaded<T> {
  /** The last answer. It stays while the next is on its way, so that nothing flickers. */
  data?: T;
  error?: PageError;
  /** What the command line would print beside the answer. */
  warnings?: string[];
  /** Set until the present inputs have been answered. */
  stale: boolean;
}

export interface LoadOptions<T> {
  /** Asks again this long after each answer, while the tab is in view. */
  everyMs?: (data: T | undefined) => number;
  /** Waits this long first, for inputs that change with each key. */
  delayMs?: number;
}

/** Calls `load` whenever `inputs` change. An answer to earlier inputs is dropped. */
export function useLoad<T>(load: (last?: T) => Promise<T>, inputs: unknown[], options: LoadOptions<T> = {}): Loaded<T> {
  const key = JSON.stringify(inputs);
  const [state, setState] = useState<{ key?: string; data?: T; error?: PageError }>({});
  const isFirst = useRef(true);

  useLayoutEffect(() => {
    let wanted = true;
    let last: T | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    if (isFirst.current || !options.delayMs) run();
    else timer = setTimeout(run, options.delayMs);
    isFirst.current = false;

    async function run() {
      const began = performance.now();
      const isAnswered = (!document.hidden || last === undefined) && (await update());
      if (!wanted || !options.everyMs) return;
      // A slow store is asked less often, so that watching never keeps the server busy.
      const waitMs = options.everyMs(last) || (isAnswered ? 0 : RETRY_MS);
      timer = setTimeout(run, waitMs && Math.max(waitMs, 3 * (performance.now() - began)));
    }

    async function update() {
      try {
        const data = await load(last);
        last = data;
        if (wanted) setState((old) => (old.key === key && old.data === data && !old.error ? old : { key, data }));
        return true;
      } catch (error) {
        if (wanted) setState({ key, data: last, error: error as PageError });
        return false;
      }
    }

    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key]);

  return { data: state.data, error: state.error, stale: state.key !== key };
}
