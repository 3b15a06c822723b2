export { exemptOwnRequestsWith as shieldOwnTrafficWith } from "./own-requests.js";
