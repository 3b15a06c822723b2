import { dollars, duration, grouped } from "../../base/quantities.js";
import { safeLine, safeText } from "../../base/safe-text.js";
import type { StepOutline } from "../../inspect/diff/diff-steps.js";
import { flow, pad, type Screen, type Style } from "../terminal.js";

const LABEL_WIDTH = 11;
const DIVIDER = " │ ";

/** A row is left out when neither side has anything for it. `marked` rows are coloured when the sides differ. */
const ROWS: { label: string; read(step: StepOutline): string | null | false; marked?: true }[] = [
  { label: "call", read: ({ name }) => safeLine(name), marked: true },
  { label: "text", read: ({ text }) => safeText(text).trim(), marked: true },
  { label: "tool calls", read: toolCallsText, marked: true },
  { label: "error", read: ({ error }) => error && safeText(error), marked: true },
  { label: "stop", read: ({ stopReason }) => stopReason && safeLine(stopReason), marked: true },
  { label: "tokens", read: tokensText },
  { label: "latency", read: ({ durationMs }) => duration(durationMs) },
  { label: "cost", read: ({ costUsd, kind }) => (costUsd === null ? kind === "model" && "unknown" : dollars(costUsd)) },
];

/** Takes what `diffSteps` gives. */
export function renderSideBySide({ a, b }: { a: StepOutline; b: StepOutline }, screen: Screen): string {
  const width = Math.floor((screen.columns - LABEL_WIDTH - DIVIDER.length) / 2);
  const divider = screen.paint("dim", DIVIDER);
  const row = (label: string, texts: (string | null | false)[], styles: Style[] = []) => {
    const [left = [], right = []] = texts.map((text, side) =>
      flow([{ text: text || "-", style: styles[side] }], width, screen),
    );
    return Array.from({ length: Math.max(left.length, right.length) }, (_, index) => {
      const { painted = "", width: used = 0 } = left[index] ?? {};
      const name = screen.paint("dim", pad(index === 0 ? label : "", LABEL_WIDTH));
      return [name, painted, pad("", width - used), divider, right[index]?.painted].join("").trimEnd();
    });
  };
  const body = ROWS.flatMap(({ label, read, marked }) => {
    const [left, right] = [read(a), read(b)];
    return left || right ? row(label, [left, right], marked && left !== right ? ["red", "green"] : []) : [];
  });
  const rule = screen.paint("dim", `${"─".repeat(LABEL_WIDTH + width)}─┼─${"─".repeat(width)}`);
  return [...row("", ["original", "fork"], ["bold", "bold"]), rule, ...body].join("\n");
}

function toolCallsText({ toolCalls }: StepOutline): string {
  return toolCalls.map((call) => safeText(`${call.name}(${JSON.stringify(call.arguments)})`)).join("\n");
}

function tokensText({ inputTokens, outputTokens }: StepOutline): string | null {
  if (inputTokens === null) return null;
  return `${grouped(inputTokens)} in${outputTokens === null ? "" : `, ${grouped(outputTokens)} out`}`;
}
