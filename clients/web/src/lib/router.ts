import { signal } from "@preact/signals";

export const address = signal(new URL(location.href));

/** True while a screen that was reached by Back or Forward is first drawn: it should look as it was left. */
export let isReturn = false;

export function navigate(path: string, { replace = false } = {}) {
  isReturn = false;
  const isSame = path === location.pathname + location.search;
  if (replace || isSame) history.replaceState(history.state, "", path);
  else history.pushState({ hasPrevious: true }, "", path);
  address.value = new URL(location.href);
}

/** Back within the app, or to `fallback` for someone who came straight to this address. */
export function goBack(fallback: string) {
  if (history.state?.hasPrevious) history.back();
  else navigate(fallback, { replace: true });
}

export function segments(): string[] {
  const parts = address.value.pathname.split("/").filter(Boolean);
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return parts;
  }
}

/** Makes plain links move within the app. One with a `target` or a modifier key is left to the browser. */
export function startRouter() {
  addEventListener("popstate", () => {
    isReturn = true;
    requestAnimationFrame(() =>
      setTimeout(() => {
        isReturn = false;
      }),
    );
    address.value = new URL(location.href);
  });
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a");
    if (!link || event.defaultPrevented || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    if (link.target || link.hasAttribute("download") || !link.getAttribute("href")?.startsWith("/")) return;
    event.preventDefault();
    navigate(link.pathname + link.search);
  });
}
