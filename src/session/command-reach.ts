/** What a command line can have to do with the project, as far as its words show. Anything unknown may do anything. */

/** From least to most. The first three change nothing, and the first two do not read the project's files. */
const REACHES = ["machine", "repository", "reads", "anything"] as const;
export type Reach = (typeof REACHES)[number];

const ARGUMENTS = String.raw`( +(2>(/dev/null|&1)|('[^']*'|"[^"$\x60\\]*"|[^\s;&|<>$\x60()'"\\])+))*`;
const GIT = String.raw`git( --no-optional-locks| --no-pager| -c [\w.]+=(false|off)?)*`;
const command = (start: string) => new RegExp(`^(${start})${ARGUMENTS}$`);

/** Commands that only keep the machine awake. */
const WAKING = String.raw`systemd-inhibit(?=.* sleep \w+$)|caffeinate( -\w+| \d+)*$`;
const PROBES = String.raw`ps|pgrep|uname|whoami|hostname|which|command -v|stty|tput|[\w-]+ --(version|help)$`;

const KNOWN: [Reach, RegExp][] = [
  ["machine", command(`${PROBES}|${WAKING}`)],
  ["repository", command(`${GIT} (rev-parse|branch --show-current|config --get|remote (-v$|get-url))`)],
  ["reads", command(`${GIT} (status|diff|log|show|ls-files|check-ignore)(?!.*-outp)|ls|cat|head|wc|grep|rg(?!.*-pre)`)],
];

export function reachOf(line: string): Reach {
  const ofPart = (part: string) => KNOWN.find(([, pattern]) => pattern.test(part.trim()))?.[0] ?? "anything";
  const parts = new Set(line.split(/&&|\|\|?|;/).map(ofPart));
  return REACHES.findLast((reach) => parts.has(reach)) ?? "anything";
}
