export { Output, type Screen, type Style } from "./terminal/output.js";
export { clip, indent, pad, safeJson, safeLine, safeText, widthOf } from "./terminal/text.js";
