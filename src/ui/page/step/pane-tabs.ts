import { useContext } from "preact/hooks";
import { patternOf } from "../../../inspect/page/find-text.js";
import { chosenTab } from "../parts/layout.js";
import { Viewed } from "../session/viewed.js";

/** `contents` has each tab's title and data. Unless the user has chosen one, a search opens the first that has its text. */
export function usePaneTabs(contents: Record<string, [title: string, data?: unknown] | false | null>) {
  const { tab, q } = useContext(Viewed).query;
  const present = Object.entries(contents).flatMap(([key, content]) => (content ? { key, content } : []));
  const tabs = Object.fromEntries(present.map(({ key, content: [title] }) => [key, title]));
  const found = q ? present.find(({ content: [, data] }) => patternOf(q).test(JSON.stringify(data) ?? "")) : undefined;
  return { name: "tab", tabs, chosen: chosenTab(tabs, tab && tab in tabs ? tab : found?.key), isExplicit: Boolean(q) };
}
