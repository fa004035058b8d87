/** Shows pushes, and keeps the app's own files so that it starts offline. It never stores what the API says. */

import { destinationOf, isOutside } from "../src/activity/destination.ts";

declare const SHELL_FILES: string[];
const worker = self as unknown as ServiceWorkerGlobalScope;
/** Where the app is mounted, with a slash at the end. */
const ROOT = new URL(worker.registration.scope).pathname;
const SHELL = SHELL_FILES.map((name) => ROOT + name);
const CACHE = `hubbub ${SHELL.join()}`;
const KEPT = [ROOT, `${ROOT}icon.svg`, ...SHELL];
const NOT_SCREENS = /^(api|docs|socket\.io|metrics|healthz|readyz)\b/;
const PAGE_PATIENCE_MS = 1000;

const isScreen = (path: string) => path.startsWith(ROOT) && !NOT_SCREENS.test(path.slice(ROOT.length));

interface Push {
  title?: string;
  body: string;
  tag: string;
  hubbub: Record<string, string | undefined>;
}

function screenOf({ hubbub: data }: Push): string {
  if (data.chat_id) return `/chats/${data.chat_id}`;
  if (data.post_id) return `/posts/${data.post_id}${data.comment_id ? `?comment=${data.comment_id}` : ""}`;
  return "/activity";
}

/** The host's other apps keep their caches in the same place. */
async function dropOldVersions() {
  for (const name of await caches.keys())
    if (name.startsWith(`hubbub ${ROOT}assets/`) && name !== CACHE) await caches.delete(name);
}

const kept = (path: string) => caches.match(path, { cacheName: CACHE, ignoreVary: true });

/** It names its files relative to the root, and now has to serve at any depth. */
async function keptPage(): Promise<Response | undefined> {
  const page = await kept(ROOT);
  if (!page) return undefined;
  const html = (await page.text()).replace(/<script>.*?<\/script>/, "").replaceAll('="./', `="${ROOT}`);
  return new Response(html, { headers: page.headers });
}

/** The server's, which may be of a newer version, unless it is slow or down. */
async function page(request: Request): Promise<Response> {
  const fetched = fetch(request);
  const patience = new Promise<undefined>((resolve) => setTimeout(resolve, PAGE_PATIENCE_MS));
  const answer = await Promise.race([fetched.catch(() => undefined), patience]);
  return answer && answer.status < 500 ? answer : ((await keptPage()) ?? fetched);
}

async function show(push: Push) {
  const { notification_type: type, entity_id } = push.hubbub;
  await worker.registration.showNotification(push.title ?? "Hubbub", {
    body: push.body,
    silent: type === "call_cancelled" || null,
    tag: type?.startsWith("call_") ? `call ${entity_id}` : push.tag, // as `tagOf` in src/activity/shown.ts
    icon: `${ROOT}icon.svg`,
    requireInteraction: type === "call_incoming",
    data: destinationOf(push.hubbub.url) ?? screenOf(push),
  });
  if (push.hubbub.badge) await navigator.setAppBadge?.(Number(push.hubbub.badge)).catch(() => {});
}

async function open(path: string) {
  if (isOutside(path)) return worker.clients.openWindow(path);
  const tab = (await worker.clients.matchAll({ type: "window" })).find(({ url }) => isScreen(new URL(url).pathname));
  if (!tab) return worker.clients.openWindow(ROOT + path.slice(1));
  tab.postMessage({ navigate: path }); // loading the page anew would end a call
  return tab.focus();
}

/** A failure has the browser try again later. */
async function signOut(token: string) {
  const headers = { Authorization: `Bearer ${token}` };
  const { ok, status } = await fetch(`${ROOT}api/v1/auth/logout`, { method: "POST", headers });
  if (!ok && status !== 401) throw new Error(`Signing out was answered with ${status}.`);
}

worker.addEventListener("sync", (event) => {
  const sync = event as ExtendableEvent & { tag: string };
  const [task, token] = sync.tag.split(" ");
  if (task === "sign-out" && token) sync.waitUntil(signOut(token));
});

worker.addEventListener("install", (event) => {
  event.waitUntil(
    caches
      .open(CACHE)
      .then((cache) => cache.addAll(KEPT))
      .then(() => worker.skipWaiting()),
  );
});

worker.addEventListener("activate", (event) => event.waitUntil(dropOldVersions().then(() => worker.clients.claim())));

worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname, origin } = new URL(request.url);
  if (origin !== location.origin) return;
  if (request.mode === "navigate" && isScreen(pathname)) {
    event.respondWith(page(request));
  } else if (KEPT.includes(pathname)) {
    event.respondWith(kept(pathname).then((response) => response ?? fetch(request)));
  }
});

worker.addEventListener("push", (event) => {
  const push = event.data?.json();
  if (push) event.waitUntil(navigator.locks.request("hubbub.notifications", () => show(push))); // see `inTurn`
});

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
