/** What the browser keeps for the page. A report may be shown in a sandbox, as CI artefacts are, where storage throws. */
import { useState } from "preact/hooks";

type Area = "localStorage" | "sessionStorage";

export function stored<T>(area: Area, key: string): T | undefined {
  try {
    return JSON.parse(window[area].getItem(key) ?? "");
  } catch {
    return undefined;
  }
}

export function store(area: Area, key: string, value: unknown): void {
  try {
    window[area].setItem(key, JSON.stringify(value));
  } catch {
    // It then lasts only as long as the view.
  }
}

export function useStored<T>(area: Area, key: string): [T | undefined, (value: T) => void] {
  const [own, setOwn] = useState<{ key: string; value: T }>();
  const set = (value: T) => {
    store(area, key, value);
    setOwn({ key, value });
  };
  return [own?.key === key ? own.value : stored(area, key), set];
}
