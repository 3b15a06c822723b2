export { PACK_LIMITS, unpack } from "./pack.js";
