export { show } from "./steps.js";
