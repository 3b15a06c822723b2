export { playBack } from "./replay.js";
