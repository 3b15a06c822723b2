export { prompt } from "./steps.js";
