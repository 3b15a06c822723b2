export { addStepChoice, stepChoiceOf } from "./options.js";
