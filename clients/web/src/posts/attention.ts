import type { Post } from "@hubbub/sdk";
import { useLayoutEffect } from "preact/hooks";
import { client, me } from "../account/session.ts";
import { isOffered } from "../lib/offered.ts";
import { isPageVisible } from "../lib/page.ts";

/** Less than this is scrolling past. */
const SEEN_MS = 600;

/** Reports a post as shown, and the time spent on it, for as long as `isActive` holds. */
export function useAttention({ post_id, user }: Post, type: "dwell" | "watch", isActive: boolean) {
  const counts =
    isActive &&
    isOffered("engagement.report") &&
    isPageVisible.value &&
    me().personalised !== false &&
    user.user_id !== me().user_id;
  useLayoutEffect(() => {
    if (!counts) return;
    const { engagement } = client();
    const since = performance.now();
    const timer = setTimeout(() => engagement.shown(post_id), SEEN_MS);
    return () => {
      clearTimeout(timer);
      const spent = performance.now() - since;
      if (spent >= SEEN_MS) engagement.spent(post_id, type, spent);
      if (document.hidden) engagement.flush().catch(() => {}); // the page may be closing
    };
  }, [post_id, type, counts]);
}
