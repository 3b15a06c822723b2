import { counted } from "../../../base/quantities.js";
import { useKept } from "../back.js";
import { Button } from "./text.js";

const PAGE_SIZE = 100;

/** The first of many items, and the button that shows more of them. */
export function usePaged<Item>(items: Item[], noun: string) {
  const [limit, setLimit] = useKept(noun, PAGE_SIZE);
  const label = `Show more of the other ${counted(items.length - limit, noun)}`;
  return {
    shown: items.slice(0, limit),
    more: items.length > limit && <Button class="fold" label={label} onClick={() => setLimit(limit + PAGE_SIZE)} />,
  };
}
