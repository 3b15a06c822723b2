export { tool } from "./steps.js";
