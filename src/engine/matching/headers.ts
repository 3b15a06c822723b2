/** Which of a request's headers count in matching. */
import type { SecretNames } from "../../../exporters/redaction/secret-names.js";
import type { JsonDifference } from "../../base/json-difference.js";
import type { HeaderList } from "../../session/step.js";
import type { Ignore } from "./ignore.js";

/** These differ between two runs that ask the same, or belong to the transport. */
const VARYING = new RegExp(
  [
    // Connections, lengths, encodings and checksums
    "^(connection|keep-alive|te|trailer|expect|upgrade|via|priority|proxy-.*|sec-.*|grpc-.*)$",
    "(^|-)(length|encoding|md5|digest|sha256|checksum(-.*)?)$",
    // The client's own make, and its retries
    "user-agent|^x-stainless-|^amz-sdk-|telemetry|(^|-)(api-client|client-info|timeout(-ms)?|attempts?|retry-count)$",
    "(^|-)(sdk|client|lib|library|runtime|node|os)(-.*)?-(version|name|lang|language|platform)$",
    // Tracing
    "(^|-)(trace(parent|state|id|context)?|b3|span-?id)(-|$)",
    "^(baggage|newrelic|request-context|ot-tracer-.*|x-datadog-.*|langsmith-.*|x-instana-.*)$",
    // Dates, signatures and request ids
    "(^|-)(date|timestamp|request-time|nonce|sign|signature(-.*)?|dpop|idempotency-(key|token))$",
    "(^|-)(request|req|correlation|invocation)-?id$",
  ].join("|"),
);
/** What a client sends when it was told nothing. */
const DEFAULTS = ["accept: */*", "accept-language: *", "content-type: text/plain;charset=utf-8", "host: localhost"];
const LOOPBACK = /(?<![\w.])(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?/g;

export interface HeaderDifference extends JsonDifference {
  name: string;
  /** False for one that only chooses between otherwise equal steps, such as a credential or any header of a model call. */
  counts: boolean;
}

export function headerDifferences(
  sides: [recorded: HeaderList, live: HeaderList],
  isModelCall: boolean,
  ignore: Ignore,
  names: SecretNames,
): HeaderDifference[] {
  const [recorded, live] = sides.map((headers) => comparable(headers, ignore)) as [Comparable, Comparable];
  return [...new Set([...recorded.keys(), ...live.keys()])].flatMap((name) => {
    const difference = { name, path: [], expected: recorded.get(name), actual: live.get(name) };
    const isCredential = names.isCredentialHeader(name) && !names.isChosen(name);
    // Format 1 left out each header with a name like a credential's, and replay may have no key to send.
    const mayBeLeftOut = !recorded.has(name) && names.parameter(name) !== undefined;
    const isUnknown = isCredential && (mayBeLeftOut || !live.has(name));
    const isSame = difference.expected === difference.actual || ignore.toleratesText(difference);
    if (isUnknown || isSame || (isModelCall && /^(host|accept|content-type)$/.test(name))) return [];
    return { ...difference, counts: !isModelCall && !isCredential && !mayBeLeftOut };
  });
}

type Comparable = Map<string, string>;

function comparable(headers: HeaderList, ignore: Ignore): Comparable {
  const values: Comparable = new Map();
  for (const [given, text] of headers) {
    const name = given.toLowerCase();
    const value = ignore.withRecordedRoots(text).replace(LOOPBACK, "localhost");
    const isDefault = DEFAULTS.includes(`${name}: ${value.toLowerCase()}`);
    if (isDefault || VARYING.test(name) || ignore.headers.includes(name)) continue;
    const steady = name === "content-type" ? value.replace(/; *boundary=[^;]*/i, "") : value;
    values.set(name, values.has(name) ? `${values.get(name)}, ${steady}` : steady);
  }
  return values;
}
