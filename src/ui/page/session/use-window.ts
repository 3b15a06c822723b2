import { useLayoutEffect, useRef, useState } from "preact/hooks";

/** Which rows of a scrolling list of equal rows are in view. The row at `keepInView` is scrolled to when it changes. */
export function useWindow(rowHeight: number, count: number, keepInView: number) {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  const [height, setHeight] = useState(0);
  const measure = () => {
    setTop(Math.floor((ref.current?.scrollTop ?? 0) / rowHeight));
    setHeight(Math.ceil((ref.current?.clientHeight ?? 0) / rowHeight) + 1);
  };

  useLayoutEffect(() => {
    const observer = new ResizeObserver(measure);
    if (ref.current) observer.observe(ref.current);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const list = ref.current;
    if (list && keepInView >= 0) {
      const rowTop = keepInView * rowHeight;
      const isFar = Math.abs(rowTop - list.scrollTop) > list.clientHeight + rowHeight;
      const nearest = Math.min(rowTop, Math.max(list.scrollTop, rowTop + rowHeight - list.clientHeight));
      list.scrollTop = isFar ? rowTop - list.clientHeight / 2 : nearest;
    }
    measure();
  }, [keepInView]);

  return { ref, onScroll: measure, first: Math.min(top, count - 1), end: Math.min(top + height, count) };
}
