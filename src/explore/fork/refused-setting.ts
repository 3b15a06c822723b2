import { option } from "../../base/advice.js";
import { asObject, parseJson } from "../../base/json.js";
import { keysOf } from "../../base/json-path.js";
import { vendorNamed } from "../../providers/registry.js";
import { CONVERSION, settingsIn, unknownPaths } from "../../providers/settings.js";
import type { Step } from "../../session/step.js";

/** How to mend a request that a provider has refused as invalid. It names the setting that the provider's message does. */
export function settingAdvice({ failure = "", payload, api, vendor, adjustments = [] }: Step): string | undefined {
  const status = payload?.head()?.status;
  if (!payload || !api || (status !== 400 && status !== 422)) return undefined;
  const isConverted = adjustments.some(({ path }) => path === CONVERSION);
  const layouts = (isConverted ? (vendorNamed(vendor)?.apis ?? []) : [api]).flatMap(({ layout }) => layout ?? []);
  const body = isConverted ? {} : asObject(parseJson(payload.requestBody().data));
  const paths = [
    ...layouts.flatMap((layout) => settingsIn(layout).flatMap(([, spellings]) => spellings)),
    ...layouts.flatMap((layout) => layout.content.filter((path) => /(choice|format|schema)$/i.test(path))),
    ...layouts.flatMap((layout) => [...unknownPaths(layout, body), ...(layout.inert ?? [])]),
  ];

  // A message may spell a field in either case, and the first that it names is the one at fault.
  const plain = (word = "") => word.replaceAll("_", "").toLowerCase();
  const words = failure.match(/[a-z]\w+/gi)?.map(plain) ?? [];
  const [path] = words.flatMap(
    (word) => paths.find((one) => word !== "user" && plain(keysOf(one).at(-1)) === word) ?? [],
  );
  const flags = path
    ? `${option("unset", path)}, or change it with ${option("set", `${path}=JSON`)}`
    : `${option("unset")}, or change it with ${option("set")}`;
  return `${path ? "Leave that setting out" : "If the model does not take one of the settings, leave it out"} with ${flags}.`;
}
