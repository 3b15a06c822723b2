import { sendSession as send } from "../operations/export.js";
import type { Session } from "../session/session.js";
import type { Cli } from "./cli.js";

export const sendSession = (session: Session, url: URL, cli: Cli) => send(session, url, cli.context);
