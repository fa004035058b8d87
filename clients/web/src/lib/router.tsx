/** Every path that this file takes or gives is the app's own: without the root. */

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { LocationProvider, useLocation } from "preact-iso/router";
import { rooted, unrooted } from "./root.ts";

/** Counts the moves to the address that was already shown, such as a second press on a pinned message. */
export const revisits = signal(0);
/** True while a screen that was reached by Back or Forward is first drawn: it should look as it was left. */
export let isReturn = false;
let route = (url: string, _replace: boolean) => location.assign(url);
const keptStates = new Map<string, unknown>();
const MOST_KEPT_STATES = 200;

const here = () => location.pathname + location.search;
export const currentPath = () => unrooted(location.pathname) ?? "/";
export const usePath = () => unrooted(useLocation().path) ?? "/";

export function navigate(path: string, { replace = false } = {}) {
  const { state } = history;
  isReturn = false;
  if (rooted(path) === here()) revisits.value++;
  else route(rooted(path), replace);
  if (replace) history.replaceState(state, "");
}

/** Back within the app, or to `fallback` for someone who came straight to this address. */
export function goBack(fallback: string) {
  if (history.state?.isFirst) navigate(fallback, { replace: true });
  else history.back();
}

/** State that Back finds as it was left, such as a search. */
export function useKeptState<T>(key: string, initial: T): [T, (value: T) => void] {
  const [value, setValue] = useState(isReturn && keptStates.has(key) ? (keptStates.get(key) as T) : initial);
  keptStates.delete(key);
  if (value !== initial) keptStates.set(key, value);
  for (const oldest of [...keptStates.keys()].slice(0, -MOST_KEPT_STATES)) keptStates.delete(oldest);
  return [value, setValue];
}

function Connect() {
  ({ route } = useLocation());
  useLayoutEffect(() => {
    // The page names these relative to the address that it was loaded at, which is about to change.
    for (const link of document.querySelectorAll<HTMLLinkElement>("link[rel=icon], link[rel=manifest]"))
      link.setAttribute("href", link.href);
    if (!history.state) history.replaceState({ isFirst: true }, "");
    addEventListener("popstate", () => {
      isReturn = true;
      requestAnimationFrame(() => setTimeout(endReturn));
    });
    document.addEventListener("click", noteClick);
  }, []);
  return null;
}

function endReturn() {
  isReturn = false;
}

/** The router would add the same address to the history again. */
function noteClick(event: MouseEvent) {
  endReturn();
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || link.getAttribute("href") !== here() || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  event.stopPropagation();
  revisits.value++;
}

/** Within it, plain links move within the app. */
export const Routing = ({ children }: { children: ComponentChildren }) => (
  <LocationProvider scope={rooted("/")}>
    <Connect />
    {children}
  </LocationProvider>
);
