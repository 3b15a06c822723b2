export { sendUpstream } from "../../boundaries/fetch/send-upstream.js";
