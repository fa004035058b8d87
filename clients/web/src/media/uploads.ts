import type { Attachment } from "@hubbub/sdk";
import { signal } from "@preact/signals";
import { client, isOnline } from "../account/session.ts";
import { isOffline, NOT_VISUAL } from "../lib/errors.ts";
import { randomKey } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { toast } from "../ui/toasts.tsx";
import { TO_UPLOAD } from "./needs.ts";

export interface UploadItem {
  id: string;
  file: File;
  stopper: AbortController;
  /** From 0 to 1. At 1 the server is processing it. */
  sent: number;
  attachment?: Attachment;
  error?: unknown;
}

const MOST_FILES = 10;

/** As many of `files` as fit beside those attached already. */
export function withinLimit(files: File[], attached: number, most = MOST_FILES): File[] {
  if (attached + files.length > most) toast(`At most ${most} can be attached.`);
  return files.slice(0, Math.max(0, most - attached));
}

export function pastedFiles(event: ClipboardEvent, take: (files: File[]) => void) {
  const { files = [], types } = event.clipboardData ?? {};
  // Office programs put a picture of copied text beside the text.
  if (!files.length || types?.includes("text/rtf") || !isOffered(TO_UPLOAD)) return;
  event.preventDefault();
  take([...files]);
}

/** The pictures and videos of one post or story. Each starts to go up as soon as it is added. */
export class Uploads {
  readonly items = signal<UploadItem[]>([]);
  readonly #most: number;

  constructor(most = MOST_FILES) {
    this.#most = most;
  }

  add(files: File[]) {
    const added = withinLimit(files, this.items.value.length, this.#most).map((file) => ({
      id: randomKey(),
      file,
      stopper: new AbortController(),
      sent: 0,
    }));
    this.items.value = [...this.items.value, ...added];
    for (const item of added) void this.start(item);
  }

  remove(item: UploadItem) {
    item.stopper.abort();
    this.items.value = this.items.value.filter(({ id }) => id !== item.id);
  }

  clear() {
    for (const item of this.items.value) this.remove(item);
  }

  /** Undefined while any is unfinished. */
  completed(): Attachment[] | undefined {
    const done = this.items.value.flatMap(({ attachment }) => attachment ?? []);
    return done.length === this.items.value.length ? done : undefined;
  }

  async start(item: UploadItem): Promise<void> {
    const { signal } = item.stopper;
    const update = (changes: Partial<UploadItem>) => {
      this.items.value = this.items.value.map((each) => (each.id === item.id ? { ...each, ...changes } : each));
    };
    update({ error: undefined, sent: 0 });
    try {
      await client().ready(signal);
      const { attachment } = await client().upload(item.file, {
        signal,
        onProgress: ({ sentBytes, totalBytes }) => update({ sent: sentBytes / totalBytes }),
      });
      if (attachment.type !== "image" && attachment.type !== "video") throw new Error(NOT_VISUAL);
      update({ attachment });
    } catch (error) {
      if (isOffline(error) && !isOnline.value) return this.start(item);
      update({ error });
    }
  }
}
