import type { StoredSpan } from "../../../exporters/span.js";
import type { Overrides } from "../../providers/fitting.js";
import type { VendorName } from "../../providers/registry.js";

export const SCOPES = ["call", "site", "agent", "model", "tail"] as const;
export const TOOL_MISS_POLICIES = ["error", "stub", "live"] as const;
export type ToolMissPolicy = (typeof TOOL_MISS_POLICIES)[number];

/** With `block`, it replaces only that one of the message's texts, counted from 0. */
export type MessageText = { index: number; block?: number; text: string };

/** Changes to a model request. They are stored on the step, so that a fork of the fork keeps them. */
export interface RequestEdits extends Overrides {
  system?: string;
  model?: string;
  provider?: VendorName;
  maxTokens?: number;
  appendUser?: string;
  /** `index` counts messages as `context` shows them, and from the end when it is negative. */
  setMessages?: MessageText[];
  /** How far the edits hold. Default: later calls of the same conversation or site. */
  scope?: (typeof SCOPES)[number];
}

/** Replacements for the fork step's answer. No call is made there. */
export interface AnswerEdits {
  response?: string;
  /** An encoded value. */
  toolResult?: string;
  input?: string;
}

/** In US dollars for one token. */
export type Rates = Record<"input" | "cached" | "output", number>;

/** The most that the live calls of one process may cost. */
export interface Allowance {
  tokens?: number;
  usd?: number;
  /** By model, and under "" for any other. */
  rates: Record<string, Rates>;
  /** How many calls the agent is expected to make at once. They share what is left. */
  parallel: number;
}

/** A reasoning model may be silent for minutes. The vendors' own SDKs wait this many seconds. */
export const DEFAULT_CALL_TIMEOUT = 600;

/** Plain data, since it travels from the launcher to the agent's processes. */
export interface ForkSettings {
  /** The parent's step. Absent to fork wherever the agent first differs. */
  at?: number;
  request: RequestEdits;
  answer: AnswerEdits;
  /** What a tool or HTTP call does after the fork, if the parent did not make it. */
  toolMiss: ToolMissPolicy;
  /** Where live model calls go, in place of the agent's own address. */
  baseUrl?: string;
  /** For how many seconds a live model call may send nothing. */
  callTimeout?: number;
  allowance?: Allowance;
  /** The hosts that may get a key although a file in the session names them too. Default: the vendors' own. */
  trustedHosts?: string[];
  /** Make the workspace even if the agent has no need of it, since a command is to judge it. */
  needsWorkspace?: boolean;
  /** Wait and ask again when the provider is busy, where the agent's own client might give up. */
  backsOff?: boolean;
  /** The live model calls of earlier tries at this fork. */
  paid?: StoredSpan[];
}

export function hasAnswerEdits(edits: AnswerEdits): boolean {
  return Object.values(edits).some((value) => value !== undefined);
}

export function hasRequestEdits({ scope: _, ...edits }: RequestEdits): boolean {
  return Object.values(edits).some((value) => value !== undefined);
}
