import { hrefWith, setQuery } from "../route.js";

interface Props {
  /** The query parameter that holds the choice. */
  name: string;
  /** Titles by key. The first is the default. */
  tabs: Record<string, string>;
  chosen: string;
}

export function chosenTab(tabs: Props["tabs"], wanted: string | undefined): string {
  return wanted !== undefined && Object.hasOwn(tabs, wanted) ? wanted : (Object.keys(tabs)[0] ?? "");
}

export function Tabs({ name, tabs, chosen }: Props) {
  const links = Object.entries(tabs).map(([key, title], index) => {
    const change = { [name]: index === 0 ? undefined : key };
    const choose = (event: MouseEvent) => {
      if (event.metaKey || event.ctrlKey) return;
      event.preventDefault();
      setQuery(change);
    };
    return (
      <a key={key} href={hrefWith(change)} onClick={choose} aria-current={key === chosen ? "page" : undefined}>
        {title}
      </a>
    );
  });
  return <nav class="tabs">{links}</nav>;
}
