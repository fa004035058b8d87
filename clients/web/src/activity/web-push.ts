import { call, isSignedIn } from "../account/session.ts";
import { randomKey } from "../lib/format.ts";
import { navigate } from "../lib/router.ts";
import { stored } from "../lib/stored.ts";

declare const trustedTypes: { createPolicy: <Rules>(name: string, rules: Rules) => Rules } | undefined;

export const isPushOn = stored("push", false);
const deviceId = stored("device", `web-${randomKey()}`, "device");

export function startServiceWorker() {
  if (!import.meta.env.PROD || !navigator.serviceWorker) return;
  // The page's policy lets no plain string name a script.
  const rules = { createScriptURL: (_: string) => "/service-worker.js" };
  const policy = typeof trustedTypes === "undefined" ? rules : trustedTypes.createPolicy("service-worker", rules);
  navigator.serviceWorker.register(policy.createScriptURL("")).catch(() => {}); // the app works without it
  navigator.serviceWorker.onmessage = ({ data }) => data?.navigate && navigate(data.navigate);
  // The page loads anew whenever a login ends, so this follows every way of signing out.
  if (!isSignedIn.value) forgetPush().catch(() => {});
}

/** Whoever uses this browser next must not see the last person's messages, even if the server still pushes them. */
async function forgetPush() {
  const worker = await navigator.serviceWorker.getRegistration();
  if (!worker) return;
  await Promise.all([
    worker.pushManager.getSubscription().then((subscription) => subscription?.unsubscribe()),
    worker.getNotifications().then((shown) => shown.map((notification) => notification.close())),
    navigator.clearAppBadge?.(),
  ]);
}

export function pushObstacle(serverKey: string | null | undefined): string | undefined {
  if (!serverKey) return "This server has not turned Web Push on.";
  if (!isSecureContext) return "Push needs an https address.";
  if (!("PushManager" in window)) return "This browser has no push. On an iPhone, add Hubbub to the Home Screen.";
  return Notification.permission === "denied"
    ? "Notifications are blocked in this browser’s site settings."
    : undefined;
}

const toBase64Url = (bytes: ArrayBuffer) =>
  btoa(String.fromCharCode(...new Uint8Array(bytes)))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

async function subscribe(serverKey: string) {
  const { pushManager } = await navigator.serviceWorker.ready;
  const earlier = await pushManager.getSubscription();
  const earlierKey = earlier?.options.applicationServerKey;
  if (earlierKey && toBase64Url(earlierKey) !== serverKey) await earlier?.unsubscribe();
  const subscription = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: serverKey });
  const { endpoint = "", keys: { p256dh = "", auth = "" } = {} } = subscription.toJSON();
  await call("device.put", {
    device_id: deviceId.value,
    platform: "web",
    web_push: { endpoint, keys: { p256dh, auth } },
  });
}

export async function enablePush(serverKey: string) {
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Notifications were not allowed.");
  await subscribe(serverKey);
  isPushOn.value = true;
}

export async function disablePush() {
  await call("device.delete", { device_id: deviceId.value });
  isPushOn.value = false;
  await (await (await navigator.serviceWorker.ready).pushManager.getSubscription())?.unsubscribe();
}

/** At each start, because browsers replace subscriptions and a device ends with its login. */
export async function renewPush() {
  if (!isPushOn.value) return;
  const key = (await call("device.push_settings", {})).web_push_public_key;
  if (key && !pushObstacle(key) && Notification.permission === "granted") await subscribe(key);
  else isPushOn.value = false;
}
