export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export const times = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
export const whole = (number) => Math.round(number).toLocaleString("en-US");
export const seconds = (millis) => `${(millis / 1000).toFixed(2)} s`;
export const megabytes = (bytes) => `${(bytes / 1e6).toFixed(2)} MB`;
export const mebibytes = (count) => `${whole(count)} MiB`;

/** The median of some ratios, and how far apart they were. */
export function withRange(ratios) {
  const range = ` (${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)})`;
  return times(median(ratios)) + (ratios.length > 1 ? range : "");
}

export function printTable(head, rows) {
  const line = (cells) => `| ${cells.join(" | ")} |`;
  console.log(["", line(head), line(head.map(() => "---")), ...rows.map(line)].join("\n"));
}
