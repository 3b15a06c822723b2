export { replayLive } from "./fork.js";
