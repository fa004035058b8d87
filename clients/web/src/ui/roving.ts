import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

const CONTROLS = "a[href], button, input";

/**
 * Makes a long list one tab stop. Up, Down, Home and End move among its `data-row` elements, and Left and Right among
 * the controls of one. `entry` picks the row that takes the focus from outside.
 */
export function useRoving(ref: RefObject<HTMLElement | null>, entry: (rows: HTMLElement[]) => HTMLElement | undefined) {
  useEffect(() => {
    const list = ref.current;
    if (!list) return;
    const rows = () => [...list.querySelectorAll<HTMLElement>("[data-row]")];
    const leaveTabOrder = () => {
      for (const control of list.querySelectorAll<HTMLElement>(
        `:is([data-row], [data-row] :is(${CONTROLS})):not([tabindex])`,
      ))
        control.tabIndex = -1;
    };
    const listening = new AbortController();
    const { signal } = listening;
    list.addEventListener(
      "focusin",
      ({ target }) => {
        list.tabIndex = -1; // or Shift+Tab would stop at it on the way out
        if (target === list && list.matches(":focus-visible")) entry(rows())?.focus({ preventScroll: true });
      },
      { signal },
    );
    const rejoinTabOrder = () => {
      if (!list.contains(document.activeElement)) list.tabIndex = 0;
    };
    document.addEventListener("focusin", rejoinTabOrder, { signal });
    list.addEventListener("focusout", () => setTimeout(rejoinTabOrder), { signal });
    list.addEventListener("keydown", (event) => move(event, rows()), { signal });
    const observer = new MutationObserver(leaveTabOrder);
    observer.observe(list, { childList: true, subtree: true });
    list.tabIndex = 0;
    leaveTabOrder();
    return () => {
      listening.abort();
      observer.disconnect();
    };
  }, [ref, entry]);
}

function move(event: KeyboardEvent, rows: HTMLElement[]) {
  const target = event.target as HTMLElement;
  const row = target.closest<HTMLElement>("[data-row]");
  if (!row || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const at = rows.indexOf(row);
  const controls = [row, ...row.querySelectorAll<HTMLElement>(CONTROLS)].filter((each) => !each.ariaHidden);
  const beside = (step: number) => controls.at((controls.indexOf(target) + step) % controls.length);
  const moves: Record<string, HTMLElement | undefined> = {
    ArrowUp: rows[at - 1] ?? row,
    ArrowDown: rows[at + 1] ?? row,
    Home: rows[0],
    End: rows.at(-1),
    ...(target.matches("input") ? {} : { ArrowLeft: beside(-1), ArrowRight: beside(1) }),
  };
  if (!moves[event.key]) return;
  event.preventDefault();
  moves[event.key]?.focus();
}
