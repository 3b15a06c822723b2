export { doctor } from "./inspect.js";
