import { fullUrl, rooted } from "../lib/root.ts";
import { navigate } from "../lib/router.tsx";

declare const trustedTypes: { createPolicy: <Rules>(name: string, rules: Rules) => Rules } | undefined;
type Registration = ServiceWorkerRegistration & { sync?: { register(tag: string): Promise<void> } };

const hasWorker = import.meta.env.PROD && !!navigator.serviceWorker;
let registered: Promise<unknown> | undefined;

export function startServiceWorker() {
  if (!hasWorker) return;
  // The page's policy lets no plain string name a script.
  const rules = { createScriptURL: (_: string) => rooted("/service-worker.js") };
  const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("service-worker", rules);
  registered = navigator.serviceWorker.register(policy.createScriptURL(""));
  registered.catch(() => {}); // the app works without it
  navigator.serviceWorker.onmessage = ({ data }) => data?.navigate && navigate(data.navigate);
}

/** Waits for the app's own. Before it is registered, `ready` may give that of the site around a mounted app. */
export async function readyWorker(): Promise<Registration> {
  await registered;
  return navigator.serviceWorker.ready;
}

async function installedWorker(): Promise<Registration | undefined> {
  const worker = hasWorker ? await navigator.serviceWorker.getRegistration() : undefined;
  return worker?.scope === fullUrl("/") ? worker : undefined;
}

/** Chromium loses track of a notification if they are listed while it is being shown. The worker takes turns too. */
export const inTurn = <T>(work: () => Promise<T>) => navigator.locks.request("hubbub.notifications", work);

export async function shownNotifications(): Promise<Notification[]> {
  const worker = await installedWorker();
  return worker?.getNotifications ? inTurn(() => worker.getNotifications()) : [];
}

export async function unsubscribe() {
  await (await (await installedWorker())?.pushManager?.getSubscription())?.unsubscribe();
}

/** Whoever uses this browser next must not see the last person's messages, even if the server still pushes them. */
export async function forgetPush() {
  await Promise.allSettled([
    unsubscribe(),
    shownNotifications().then((shown) => shown.map((notification) => notification.close())),
    navigator.clearAppBadge?.(),
  ]);
}

/** With Background Sync, the worker ends these logins when the network returns, though no tab is open by then. */
export async function signOutInBackground(tokens: string[]) {
  const worker = await installedWorker();
  await Promise.allSettled(tokens.map((token) => worker?.sync?.register(`sign-out ${token}`)));
}
