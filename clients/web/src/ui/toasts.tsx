import { signal } from "@preact/signals";
import { render } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { explain, referenceOf } from "../lib/errors.ts";
import { topLayer } from "../lib/focus.ts";

interface Toast {
  text: string;
  action?: { label: string; run: () => unknown };
  /** The id of what it tells of, if that can be withdrawn. */
  about?: string;
}

const toasts = signal<Toast[]>([]);

function dismiss(shown: Toast) {
  toasts.value = toasts.value.filter((other) => other !== shown);
}

export function dismissToastsAbout(ids: readonly string[]) {
  for (const shown of toasts.value) if (shown.about && ids.includes(shown.about)) dismiss(shown);
}

export function toast(text: string, action?: Toast["action"], about?: string) {
  const shown = { text, action, about };
  toasts.value = [...toasts.value.filter((other) => other.text !== text).slice(-2), shown];
  const timer = setInterval(
    () => {
      if (document.querySelector(".toasts:is(:hover, :focus-within)")) return; // someone is about to act on it
      clearInterval(timer);
      dismiss(shown);
    },
    action ? 8000 : 4000,
  );
}

/** Runs what a person asked for, and tells them if it fails. */
export async function attempt<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    const reference = referenceOf(error);
    toast(explain(error), reference ? { label: "Copy", run: () => copy(reference) } : undefined);
    return undefined;
  }
}

export async function copy(text: string) {
  if (!navigator.clipboard) return void prompt("Copy this:", text); // there is none without TLS
  await navigator.clipboard.writeText(text);
  toast("Copied");
}

/** Inside the top dialog, if there is one: all else is inert then, for screen readers too. */
export function showToasts() {
  const home = Object.assign(document.createElement("div"), { className: "toasts-home" });
  const follow = () => {
    if (home.parentElement === topLayer()) return;
    topLayer().append(home);
    home.querySelector<HTMLElement>(".toasts")?.togglePopover(true);
  };
  follow();
  render(<Toasts />, home);
  new MutationObserver(follow).observe(document.body, { childList: true, subtree: true, attributeFilter: ["open"] });
}

function Toasts() {
  const ref = useRef<HTMLDivElement>(null);
  const shown = toasts.value;
  useLayoutEffect(() => void ref.current?.togglePopover(true), []);
  return (
    <div ref={ref} class="toasts" popover="manual" role="status">
      {shown.map((item) => (
        <div class="toast" key={item.text}>
          <span>{item.text}</span>
          {item.action && (
            <button type="button" onClick={() => attempt(item.action?.run ?? (() => {})).then(() => dismiss(item))}>
              {item.action.label}
            </button>
          )}
        </div>
      ))}
    </div>
  );
}
