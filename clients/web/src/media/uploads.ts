import type { Attachment } from "@hubbub/sdk";
import { signal } from "@preact/signals";
import { client, isOnline } from "../account/session.ts";
import { isOffline } from "../lib/errors.ts";
import { randomKey } from "../lib/format.ts";
import { toast } from "../ui/toasts.tsx";

export interface UploadItem {
  id: string;
  file: File;
  stopper: AbortController;
  /** From 0 to 1. At 1 the server is processing it. */
  sent: number;
  attachment?: Attachment;
  error?: unknown;
}

/** The files of one message, post or story. Each starts to go up as soon as it is added. */
export class Uploads {
  readonly items = signal<UploadItem[]>([]);
  readonly #most: number;

  constructor(most = 10) {
    this.#most = most;
  }

  add(files: File[]) {
    const room = this.#most - this.items.value.length;
    if (files.length > room) toast(`At most ${this.#most} can be attached.`);
    const added = files
      .slice(0, room)
      .map((file) => ({ id: randomKey(), file, stopper: new AbortController(), sent: 0 }));
    this.items.value = [...this.items.value, ...added];
    for (const item of added) void this.start(item);
  }

  takePasted(event: ClipboardEvent) {
    const { files = [], types } = event.clipboardData ?? {};
    // Office programs put a picture of copied text beside the text.
    if (!files.length || types?.includes("text/rtf")) return;
    event.preventDefault();
    this.add([...files]);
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
      update({ attachment });
    } catch (error) {
      if (isOffline(error) && !isOnline.value) return this.start(item);
      update({ error });
    }
  }
}
