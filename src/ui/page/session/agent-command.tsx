/** Commands that run the session's agent. Where the session does not say how that is started, the user is asked once. */

import { type ComponentChildren, createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { commandIn, pasteableWords } from "../commands.js";
import { Ask } from "../parts/layout.js";
import { Button, Command, Text } from "../parts/text.js";
import { Server } from "../server.js";
import { useStored } from "../storage.js";
import { useSessionAnswer, Viewed } from "./viewed.js";

const HANDLER = /^\S+\.\w+#[\w$]+$/;
const QUESTIONS = {
  command: { label: "The agent's command", placeholder: "For replay: what starts it, as you type it in a shell" },
  handler: { label: "The agent's handler", placeholder: "For replay: one turn's function, as in src/chat.js#reply" },
};

type Kind = keyof typeof QUESTIONS;

function useAgentState() {
  const known = useSessionAnswer("agent").data;
  const server = useContext(Server);
  // In the browser and not in the store, where it would be a command for others to paste.
  const key = JSON.stringify(["agent", server?.location, known?.service]);
  const [given = {}, setGiven] = useStored<Partial<Record<Kind, string>>>("localStorage", key);
  return server && known && { ...known, given, setGiven };
}

const Agent = createContext<ReturnType<typeof useAgentState>>(undefined);

export function WithAgent({ children }: { children: ComponentChildren }) {
  return <Agent.Provider value={useAgentState()}>{children}</Agent.Provider>;
}

interface Props {
  operation: "replay" | "fork";
  /** What follows the session's id. */
  words?: (string | number | boolean)[];
  /** Runs only this turn, which takes a handler. It leaves the notes to the session's command, and asks only when told to. */
  turn?: number;
}

export function AgentCommand({ operation, words = [], turn }: Props) {
  const isBrief = turn !== undefined;
  const { session, turnCount } = useContext(Viewed).view;
  const agent = useContext(Agent);
  const server = useContext(Server);
  const [isChanging, setIsChanging] = useState(false);
  if (!agent || !server || (isBrief && agent.refusal)) return null;
  if (agent.refusal)
    return (
      <p class="muted" title={agent.refusal}>
        No command can replay it. Health says why.
      </p>
    );

  // The command names its step by number, and so might fork another one.
  if (operation === "fork" && session.state === "running")
    return <p class="muted">The command appears when the run has ended, since the step's number may still change.</p>;

  const recorded = turn === undefined ? agent.command : null;
  const kind = turnCount > 0 ? "handler" : "command";
  const given = agent.given[kind];
  const isUsable = given !== undefined && (turn === undefined || HANDLER.test(given));
  if (!recorded && (!isUsable || isChanging)) {
    if (isBrief && !isChanging) return <Button class="small" label="Replay…" onClick={() => setIsChanging(true)} />;
    const remember = (text: string) => {
      agent.setGiven({ ...agent.given, [kind]: text });
      setIsChanging(false);
    };
    return <Ask {...QUESTIONS[kind]} defaultValue={given} action="Remember" onAnswer={remember} />;
  }

  const ours = pasteableWords([session.id, ...words, ...(turn === undefined ? [] : ["--turn", turn])]);
  const rest = `${ours} ${recorded ? `-- ${pasteableWords(recorded)}` : agentWords(given ?? "")}`;
  const folder = recorded && agent.isFolderHere && server.invocation.only ? agent.folder : null;
  const text = commandIn(folder, server, operation, rest);
  const notes = [
    recorded ? "The agent's command comes from the session, so read it first." : "You gave the agent's part.",
    agent.folder !== folder && `It ran in ${agent.folder}.`,
    operation === "replay" && agent.isOneCall && "This fork is one call, so a replay stops at the agent's next one.",
  ];
  return (
    <div class="agent-command">
      <Command text={text}>
        {!recorded && <Button class="small" label="Change" onClick={() => setIsChanging(true)} />}
      </Command>
      {!isBrief && (
        <Text as="p" class="muted">
          {notes.filter(Boolean).join(" ")}
        </Text>
      )}
    </div>
  );
}

/** A command is the user's own shell text. Variables in front of it need a program to set them. */
function agentWords(given: string): string {
  return HANDLER.test(given) ? pasteableWords(["--handler", given]) : `-- ${/^\w+=/.test(given) ? "env " : ""}${given}`;
}
