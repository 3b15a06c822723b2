/** What a face needs from lower layers to start and to end. Every command loads this, so it must stay light. */
export { checkRules, mergeRules } from "../../exporters/redaction/rules.js";
export { openStore } from "../../exporters/stores/open-store.js";
export { ENDING_SIGNALS } from "../runners/preload/lifetime.js";
export { exitDespiteGuests } from "../runners/user-module.js";
