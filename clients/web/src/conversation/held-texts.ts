import { isOnline } from "../account/session.ts";
import { randomKey } from "../lib/format.ts";
import { navigate } from "../lib/router.ts";
import { stored } from "../lib/stored.ts";
import { toast } from "../ui/toasts.tsx";
import { returnToDraft } from "./drafts.ts";

/** The text of messages that wait for a file. The file dies with its page, but the text must not. */
const held = stored<{ id: string; page: string; chatId: string; text: string }[]>("held", []);
const thisPage = `hubbub.page.${randomKey()}`;

export function holdText(id: string, chatId: string, text: string) {
  held.value = [...held.peek(), { id, page: thisPage, chatId, text }];
}

export function releaseText(id: string) {
  held.value = held.peek().filter((other) => other.id !== id);
}

function recover(page: string) {
  for (const { id, chatId, text } of held
    .peek()
    .filter((each) => each.page === page)
    .reverse()) {
    if (text) returnToDraft(chatId, text);
    releaseText(id);
    toast("A file was not sent before the page closed. Any text that waited for it is back in the message box.", {
      label: "View",
      run: () => navigate(`/chats/${chatId}`),
    });
  }
}

/** Each page holds a lock for life, so that one which is still uploading keeps its texts. Plain http has no locks. */
export function recoverHeldTexts() {
  const earlierPages = new Set(held.peek().map(({ page }) => page));
  navigator.locks?.request(thisPage, () => new Promise(() => {})).catch(() => {});
  // Once online, because the chats' own drafts are known by then.
  isOnline.subscribe((online) => {
    if (!online) return;
    for (const page of earlierPages) {
      if (navigator.locks) void navigator.locks.request(page, () => recover(page));
      else recover(page);
    }
    earlierPages.clear();
  });
}
