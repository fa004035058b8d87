/** The service worker uses this too, so it must need nothing of the page. */

const SCREENS = /^\/(activity|calls|chats|explore|feed|join|people|places|posts|reels|settings|tags)(\/|$)/;

export const isOutside = (destination: string) => !destination.startsWith("/");

/** Where a broadcast's `url` leads: a web address, or one of this app's paths. Any other is meant for another app. */
export function destinationOf(url: string | null | undefined): string | undefined {
  if (!url) return undefined;
  if (/^https?:\/\//i.test(url)) return URL.canParse(url) ? new URL(url).href : undefined;
  if (!/^\/\w/.test(url)) return undefined;
  // Judged once parsed: `/chats/..//host` would leave a path that names another host.
  const { pathname, search } = new URL(url, location.origin);
  return SCREENS.test(pathname) ? pathname + search : undefined;
}
