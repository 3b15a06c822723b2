export { Output, type Screen, type Style } from "./terminal/output.js";
export { type Cell, type Column, renderTable } from "./terminal/table.js";
export { clip, fill, flow, indent, pad, widthOf, wrap } from "./terminal/text.js";
