import { useLayoutEffect, useRef } from "preact/hooks";

/** An element that had the focus and then each of its ancestors, with its place among its siblings. */
type Trail = { element: Element; index: number }[];

/** By open dialog, or by the body for the page itself. */
const trails = new WeakMap<Element, Trail>();

export const topLayer = () => [...document.querySelectorAll("dialog:modal")].at(-1) ?? document.body;
const isShown = (element: Element | undefined): element is HTMLElement => !!element?.checkVisibility();

export function focus(element: HTMLElement) {
  if (element.tabIndex < 0) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

function remember({ target }: FocusEvent) {
  const trail: Trail = [];
  for (let element = target as Element; element.parentElement; element = element.parentElement) {
    trail.push({ element, index: [...element.parentElement.children].indexOf(element) });
  }
  trails.set(trail[0]?.element.closest("dialog:modal") ?? document.body, trail);
}

/** To what has taken the place of the element that had it, or else to what was around it. */
function recover() {
  const { activeElement, body } = document;
  if (activeElement !== body && isShown(activeElement ?? undefined)) return;
  const layer = topLayer();
  const trail = trails.get(layer) ?? [];
  const at = trail.findIndex(({ element }) => isShown(element));
  const around = trail[at]?.element ?? (layer === body ? undefined : layer);
  const successor = around?.children[trail[at - 1]?.index ?? -1];
  const target = [successor, around].find(isShown);
  // A text box would raise a phone's keyboard.
  if (target) focus(target.matches("input, textarea") ? (target.parentElement ?? target) : target);
}

/** A browser drops the focus with the element that had it, and the keyboard then starts again from the top. */
export function keepFocus() {
  document.addEventListener("focusin", remember);
  document.addEventListener("pointerdown", () => trails.delete(topLayer()));
  // After the frame, so that a screen which places the focus itself comes first.
  let frame = 0;
  new MutationObserver(() => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(recover);
  }).observe(document.body, { childList: true, subtree: true });
}

/** For a screen's heading, which a screen reader then reads out. A page that has just loaded starts from its top. */
export function useArrival<T extends HTMLElement>() {
  const heading = useRef<T>(null);
  useLayoutEffect(() => {
    const hasMoved = navigator.userActivation.hasBeenActive && topLayer() === document.body;
    if (heading.current && hasMoved) focus(heading.current);
  }, []);
  return heading;
}
