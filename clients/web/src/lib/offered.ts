/** A server can close operations to all but its back end. The app then neither offers nor calls them. */

import { type Api, HubbubError, type OperationName } from "@hubbub/sdk";
import { computed, signal } from "@preact/signals";
import { stored } from "./stored.ts";

/** One operation, or several that must all be open. */
export type Needs = OperationName | readonly OperationName[];

const PATIENCE_MS = 3000;
/** Two, because nothing is closed to an admin, and that must not outlast their login. */
const toVisitors = stored<string[] | null>("closed-to-visitors", null, "device");
const toPerson = stored<string[] | null>("closed", null);
const closed = computed(() => new Set(toPerson.value ?? toVisitors.value));
const hasAsked = signal(false);

/** False only on a first visit, until the server has answered or failed to. */
export const knowsOffer = computed(() => hasAsked.value || !!(toPerson.value ?? toVisitors.value));
export const offerKnown = new Promise<void>((resolve) => knowsOffer.subscribe((isKnown) => isKnown && resolve()));

export const isOffered = (needs: Needs | undefined) =>
  !needs || [needs].flat().every((name) => !closed.value.has(name));

export const isAnyOffered = (names: readonly OperationName[]) => names.some((name) => isOffered(name));

/** For tabs that each stand for an operation: those that are open, and the chosen one or else the first. */
export function offeredTabs<Name extends OperationName>(all: readonly (readonly [Name, string])[], chosen: Name) {
  const tabs = all.filter(([name]) => isOffered(name));
  return [tabs, isOffered(chosen) ? chosen : (tabs[0]?.[0] ?? chosen)] as const;
}

/** What a closed operation fails with, in place of a request. */
export const NOT_OFFERED = new HubbubError({ code: "forbidden", message: "That isn’t offered here.", field: null });

/** If the server cannot be reached, its last answer stands. */
export async function askWhatIsClosed(api: Api, caller: "visitor" | "person") {
  try {
    const { closed_operations: names } = await api.call("server.get", {}, { retries: 0, timeoutMs: PATIENCE_MS });
    const answer = caller === "person" ? toPerson : toVisitors;
    if (answer.peek()?.join() !== names.join()) answer.value = names;
  } catch {}
  hasAsked.value = true;
}
