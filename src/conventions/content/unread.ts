/** Finds the content of an answer that has no place in a neutral message, and so would be missing from a rebuilt one. */
import { asObjects, asString, type JsonObject } from "../../base/json.js";
import type { Part } from "../../providers/messages.js";
import { isBlank } from "../../providers/settings.js";

/** The names are in lower case, with no underscores. */
const HOLDS_MORE = /^(choices|candidates|output|message|content|parts|providerspecificfields)$/;
const IS_READ = /^(toolcalls|functioncall|tooluse|reasoning(details|content)?)$/;
/** These are about the answer, or repeat it in another form. */
const NO_CONTENT =
  /^(.*usage.*|(response)?metadata|raw|provider(data|options|metadata)|contentfilter.*|safetyratings|cachecontrol|stopdetails|parsed.*|thoughtsignatures|extracontent)$/;

/** A part for each field, such as `audio` or `citations`, that holds a list or an object and is not known. */
export function unreadParts(answer: JsonObject): Part[] {
  return Object.entries(answer).flatMap(([key, value]): Part[] => {
    const name = key.replaceAll("_", "").toLowerCase();
    if (typeof value !== "object" || isBlank(value) || IS_READ.test(name) || NO_CONTENT.test(name)) return [];
    if (!HOLDS_MORE.test(name)) return [{ type: "other", name: key, value }];
    // A block of another type is a part of its own, which is either understood or kept whole.
    const isText = ({ type }: JsonObject) => type === undefined || /(text|message)$/.test(asString(type) ?? "");
    return asObjects([value].flat()).filter(isText).flatMap(unreadParts);
  });
}

/** Whether a part is one that only some APIs can give. */
export function isForeign({ type }: Part): boolean {
  return type !== "text" && type !== "reasoning" && type !== "tool_call";
}

/** For `ModelReport.unread`. */
export function cannotRebuild(part: Part): string {
  return `its answer has a part (${part.type === "other" ? part.name : part.type}) that cannot be rebuilt`;
}
