import { call } from "../cache/mutations.ts";
import { randomKey } from "../lib/format.ts";
import { stored } from "../lib/stored.ts";
import { readyWorker, unsubscribe } from "./worker.ts";

export const isPushOn = stored("push", false);
const deviceId = stored("device", `web-${randomKey()}`, "device");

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
  const { pushManager } = await readyWorker();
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
  await unsubscribe();
}

/** At each start, because browsers replace subscriptions and a device ends with its login. */
export async function renewPush() {
  if (!isPushOn.value) return;
  const key = (await call("device.push_settings", {})).web_push_public_key;
  if (key && !pushObstacle(key) && Notification.permission === "granted") await subscribe(key);
  else isPushOn.value = false;
}
