/** Shows pushes, and keeps the app's own files so that it starts offline. It never stores what the API says. */

declare const SHELL_FILES: string[];
const worker = self as unknown as ServiceWorkerGlobalScope;
const CACHE = `hubbub ${SHELL_FILES.join()}`;
const KEPT = ["/", "/icon.svg", ...SHELL_FILES];
const NOT_SCREENS = /^\/(api|docs|socket\.io|metrics|healthz|readyz)\b/;

interface Push {
  title?: string;
  body: string;
  tag: string;
  hubbub: Record<string, string | undefined>;
}

function screenOf({ hubbub: data }: Push): string {
  if (data.chat_id) return `/chats/${data.chat_id}`;
  return data.post_id ? `/posts/${data.post_id}` : "/activity";
}

async function dropOldVersions() {
  for (const name of await caches.keys()) if (name !== CACHE) await caches.delete(name);
}

async function show(push: Push) {
  await worker.registration.showNotification(push.title ?? "Hubbub", {
    body: push.body,
    tag: push.tag,
    icon: "/icon.svg",
    requireInteraction: push.hubbub.notification_type === "call_incoming",
    data: screenOf(push),
  });
  if (push.hubbub.badge) await navigator.setAppBadge?.(Number(push.hubbub.badge)).catch(() => {});
}

async function open(path: string) {
  const [tab] = await worker.clients.matchAll({ type: "window" });
  if (!tab) return worker.clients.openWindow(path);
  tab.postMessage({ navigate: path }); // loading the page anew would end a call
  return tab.focus();
}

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
  const kept = (path: string) => caches.match(path, { ignoreVary: true });
  if (origin !== location.origin) return;
  if (request.mode === "navigate" && !NOT_SCREENS.test(pathname)) {
    event.respondWith(fetch(request).catch(async () => (await kept("/")) ?? Response.error()));
  } else if (KEPT.includes(pathname)) {
    event.respondWith(kept(pathname).then((response) => response ?? fetch(request)));
  }
});

worker.addEventListener("push", (event) => event.data && event.waitUntil(show(event.data.json())));

worker.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(open(event.notification.data));
});
