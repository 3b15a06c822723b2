export { entropy } from "./steps.js";
