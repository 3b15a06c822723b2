import type { Store } from "../../../exporters/stores/store.js";
import { commandLine } from "../../base/command-line.js";
import { RewindError } from "../../base/errors.js";
import { type ListFilter, listSessions } from "../../catalog/listing.js";
import { diffSessions } from "../../inspect/diff/diff-sessions.js";
import { diffSteps } from "../../inspect/diff/diff-steps.js";
import { familyOf, withDepths } from "../../inspect/family.js";
import { findText } from "../../inspect/find-text.js";
import { selectStep } from "../../inspect/select-step.js";
import { previewsOf, sessionView } from "../../inspect/session-view.js";
import { stepView } from "../../inspect/step-view.js";
import { type CommandContext, forkCommand, readDraft } from "../../operations/fork-draft.js";
import { blameView, listInvestigations, searchView } from "../../operations/investigations.js";
import type { Input } from "./input.js";
import { OpenSessions } from "./open-sessions.js";

export interface ApiOptions extends CommandContext {
  store: Store;
  /** Where keys and base URLs come from. */
  env: NodeJS.ProcessEnv;
}

export type Api = ReturnType<typeof createApi>;

/** What the page may ask. Each is `POST /api/NAME`, with JSON both ways. All of these only read. */
export function createApi(options: ApiOptions) {
  const { store } = options;
  const sessions = new OpenSessions(store);
  const known = (input: Input) => sessions.known(input.text("id"));
  const current = async (id: string) => (await sessions.current(id)).session;

  return {
    async list(input: Input) {
      const listing = await listSessions(store, filterOf(input));
      const recordCommand = options.pasteable(commandLine("record", "--", "node", "agent.js"));
      return {
        store: store.location,
        recordCommand,
        branches: withDepths(listing.sessions),
        unreadable: listing.unreadable,
      };
    },

    /** Null when the page already has this version. */
    async session(input: Input) {
      const { session, version } = await sessions.current(input.text("id"));
      return version === input.optionalText("version") ? null : { ...(await sessionView(session)), version };
    },

    async previews(input: Input) {
      const { session } = await known(input);
      return previewsOf(
        input.numbers("steps").flatMap((step) => session.steps[step] ?? []),
        session,
      );
    },

    async step(input: Input) {
      const { session } = await known(input);
      return stepView(selectStep(session, { step: input.number("step") }), session);
    },

    async find(input: Input) {
      return findText(await (await known(input)).texts(), input.text("query"));
    },

    async family(input: Input) {
      return familyOf(input.text("id"), (await listSessions(store)).sessions);
    },

    investigations: () => listInvestigations(store),
    search: (input: Input) => searchView(store, input.text("id")),
    blame: (input: Input) => blameView(store, input.text("id")),

    async compare(input: Input) {
      return diffSessions(await current(input.text("a")), await current(input.text("b")));
    },

    /** The call at which a fork left its parent, beside the original. */
    async forkedCall(input: Input) {
      const child = await current(input.text("id"));
      const [from, call] = [child.facts.parent, child.steps.find(({ forkPoint }) => forkPoint)];
      if (!from || !call) throw new RewindError("BAD_INPUT", `Session "${child.id}" holds no forked call.`);
      const original = selectStep(await current(from.id), { step: from.step });
      return diffSteps(original, call);
    },

    async forkCommand(input: Input) {
      const { session } = await known(input);
      return forkCommand(session, input.number("step"), readDraft(input.value("edits")), options);
    },
  };
}

/** The type demands every key, so that a filter which `list` gains cannot be left out here unnoticed. */
function filterOf(input: Input): Record<keyof ListFilter, unknown> & ListFilter {
  return {
    since: input.optionalText("since"),
    until: input.optionalText("until"),
    where: input.texts("where"),
    grep: input.optionalText("grep"),
    errors: input.flag("errors"),
    limit: input.number("limit"),
  };
}
