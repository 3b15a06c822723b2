export { verify } from "./inspect.js";
