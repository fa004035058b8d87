import { type Signal, signal } from "@preact/signals";
import { ROOT } from "./root.ts";

const keyOf = (name: string) => `hubbub.web${ROOT}.${name}`; // one host may mount several servers
const resets: (() => void)[] = [];

/**
 * A value that outlives the page and follows other tabs. Where storage is refused, it lasts as long as the page.
 * It is forgotten on signing out, unless it belongs to the device.
 */
export function stored<T>(name: string, initial: T, owner: "person" | "device" = "person"): Signal<T> {
  const key = keyOf(name);
  const read = (): T => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "") as T;
    } catch {
      return initial;
    }
  };
  const value = signal(read());
  let isFromOtherTab = false;
  value.subscribe((next) => {
    try {
      if (!isFromOtherTab) localStorage.setItem(key, JSON.stringify(next));
    } catch {}
  });
  const follow = () => {
    isFromOtherTab = true;
    value.value = read();
    isFromOtherTab = false;
  };
  addEventListener("storage", (event) => (event.key === key || event.key === null) && follow());
  // A page that Back revives heard nothing meanwhile, not even of signing out.
  addEventListener("pageshow", (event) => event.persisted && follow());
  if (owner === "person") {
    resets.push(() => {
      value.value = initial;
    });
  }
  return value;
}

/** Reads a value and removes it. */
export function takeStored<T>(name: string): T | undefined {
  try {
    const json = localStorage.getItem(keyOf(name));
    localStorage.removeItem(keyOf(name));
    return JSON.parse(json ?? "") as T;
  } catch {
    return undefined;
  }
}

export function forgetPersonalValues() {
  for (const reset of resets) reset();
}
