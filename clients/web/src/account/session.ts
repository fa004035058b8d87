import { Api, type Events, type Hubbub, type SignedIn, type State, type User } from "@hubbub/sdk";
import { computed, type ReadonlySignal, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { forgetPush } from "../activity/worker.ts";
import { absorb, followHeld } from "../cache/entities.ts";
import { setClock } from "../lib/clock.ts";
import { explain } from "../lib/errors.ts";
import { counted } from "../lib/format.ts";
import { useLatest } from "../lib/hooks.ts";
import { askWhatIsClosed } from "../lib/offered.ts";
import { fullUrl, rooted } from "../lib/root.ts";
import { forgetPersonalValues, stored } from "../lib/stored.ts";
import { closeWithoutAsking, forgetTexts } from "../lib/unsaved.ts";
import { Client } from "./client.ts";
import { migrateDrafts } from "./migration.ts";

/** For signing in. All else goes through `client()`. */
export const api = new Api({ url: fullUrl("/") });

const login = stored<{ token: string; user: User } | null>("login", null);
/** Why the last login ended, for the sign-in page. */
export const farewell = stored<string | null>("farewell", null, "device");
/** They show that this browser has signed in before, so that others' wrong passwords do not bar it. */
export const deviceProofs = stored<string[]>("device-proofs", [], "device");
const MAX_DEVICE_PROOFS = 10;
const UNTOLD = "You’re signed out here, but the server could not be told yet. It will be once it can be reached.";
const ENDINGS = {
  banned: "This account has been banned.",
  suspended: "This account has been suspended. Sign in to see until when.",
  deleted: "This account has been deleted.",
  revoked: "You were signed out.",
};
/** Reloading a chat is quicker than replaying more. */
const REPLAY_LIMIT = 500;
const STORAGE_PATIENCE_MS = 3000;
let leaving: Promise<string | null> | undefined;
const current = signal<Hubbub | undefined>(undefined);
const snapshot = signal<State | undefined>(undefined);
const profile = signal<User | undefined>(undefined);
const parts = new Map<keyof State, ReadonlySignal<unknown>>();

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("Nobody is signed in.");
  return value;
}

export const isSignedIn = computed(() => !!current.value);
export const isOnline = computed(() => snapshot.value?.connection === "online");
export const client = () => required(current.peek());
export const me = () => required(profile.value);

/** One part of the SDK's store. A component that reads it is drawn again when that part changes. */
export function live<Key extends keyof State>(key: Key): State[Key] {
  const part = parts.get(key) ?? computed(() => required(snapshot.value)[key]);
  parts.set(key, part);
  return part.value as State[Key];
}

/** Nothing until the cookie that opens files has come: a request without it would be refused. */
export const fileUrl = (url: string | null | undefined) => (live("fileToken") ? client().fileUrl(url) : undefined);

export function useEvent<Name extends keyof Events>(name: Name, listener: (payload: Events[Name]) => unknown) {
  const latest = useLatest(listener);
  useEffect(() => client().on(name, (payload) => void latest.current(payload)), [name, latest]);
}

export function begin({ token, user, device_proof }: SignedIn) {
  deviceProofs.value = [...new Set([device_proof, ...deviceProofs.value])].slice(0, MAX_DEVICE_PROOFS);
  farewell.value = null;
  login.value = { token, user };
}

/** The SDK signs out here even when it cannot tell the server, and then keeps trying. */
export async function signOut() {
  void forgetPush();
  leaving = client()
    .signOut()
    .then(
      () => null,
      (error) => (api.pendingSignOuts.length ? UNTOLD : explain(error)),
    );
  await leaving;
}

function farewellOf({ endReason, outbox }: State): string {
  if (!endReason) return UNTOLD;
  if (!outbox.length || endReason === "banned") return ENDINGS[endReason];
  const kept = `${counted(outbox.length, "unsent message")} ${outbox.length > 1 ? "are" : "is"} kept on this device`;
  return `${ENDINGS[endReason]} ${kept} until you sign in again.`;
}

async function forgetLogin(hubbub: Hubbub) {
  void forgetPush();
  // Whatever becomes of the storage, the rest must go.
  await Promise.race([hubbub.close(), leaving ?? new Promise((resolve) => setTimeout(resolve, STORAGE_PATIENCE_MS))]);
  const { endReason } = hubbub.state;
  if (!endReason || endReason === "deleted") forgetTexts(hubbub.userId);
  farewell.value = await (leaving ?? farewellOf(hubbub.state));
  forgetPersonalValues();
}

function connect(token: string, user: User) {
  const hubbub = new Client({
    url: fullUrl("/"),
    token,
    userId: user.user_id,
    fileCookie: true,
    replayLimit: REPLAY_LIMIT,
  });
  hubbub.subscribe(() => {
    snapshot.value = hubbub.state;
    if (hubbub.state.connection === "signed_out") void forgetLogin(hubbub);
  });
  setClock(() => hubbub.now());
  const askOffer = () => void askWhatIsClosed(hubbub, "person");
  askOffer();
  hubbub.on("synced", askOffer); // the server may have started again with other settings
  absorb(user);
  followHeld("user", user.user_id).subscribe((latest) => {
    const before = profile.peek();
    profile.value = latest ?? before;
    if (latest && before && latest.role !== before.role) askOffer();
    // So that the next start has it before the server answers.
    if (latest && login.peek()?.token === token) login.value = { token, user: latest };
  });
  migrateDrafts(hubbub);
  snapshot.value = hubbub.state;
  current.value = hubbub;
}

/** Follows the stored login, which other tabs share. When it ends the page loads anew, so nothing of it lingers. */
export function startSession() {
  void api.finishSignOuts().then(() => {
    if (farewell.value === UNTOLD) farewell.value = null;
  });
  if (!login.peek()) void askWhatIsClosed(api, "visitor");
  let connectedWith: string | undefined;
  login.subscribe((stored) => {
    if (connectedWith && stored?.token !== connectedWith) {
      closeWithoutAsking();
      return location.replace(rooted("/"));
    }
    if (!stored || connectedWith) return;
    connectedWith = stored.token;
    connect(stored.token, stored.user);
  });
}
