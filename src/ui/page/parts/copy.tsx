import { useEffect, useState } from "preact/hooks";
import { Text } from "./text.js";

export function CopyButton({ text, disabled }: { text: string; disabled?: boolean }) {
  const [label, setLabel] = useState("Copy");
  useEffect(() => setLabel("Copy"), [text]);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setLabel("Copied");
    } catch {
      setLabel("Cannot copy");
    }
  }

  return (
    <button type="button" class="small" onClick={copy} disabled={disabled}>
      {label}
    </button>
  );
}

export function Command({ text, stale }: { text: string; stale?: boolean }) {
  return (
    <div class="command">
      <Text as="code">{text}</Text>
      <CopyButton text={text} disabled={stale} />
    </div>
  );
}
