import { useLayoutEffect, useState } from "preact/hooks";
import { Icon } from "./icon.js";

/** The system's theme holds until this is pressed. */
export function ThemeSwitch() {
  const [chosen, setChosen] = useState(() => remembering(() => localStorage.getItem("theme")));
  useLayoutEffect(() => {
    if (chosen) document.documentElement.dataset.theme = chosen;
  }, [chosen]);

  function flip() {
    const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = isDark ? "light" : "dark";
    setChosen(theme);
    remembering(() => localStorage.setItem("theme", theme));
  }

  return (
    <button type="button" class="quiet" onClick={flip} title="Light or dark" aria-label="Light or dark">
      <Icon name="theme" />
    </button>
  );
}

/** A report may be shown in a sandbox, as CI artefacts are, where storage throws. */
function remembering<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}
