import type { Context } from "../context.ts";
import { closedError, detailsOf, HubbubError, isTransient } from "../errors.ts";
import type { Attachment } from "../generated/types.ts";
import type { Endpoint } from "../http.ts";
import { upload } from "../media/uploads.ts";
import { randomId } from "../util/ids.ts";
import { withKey } from "../util/store.ts";
import type { FileRef, LocalFile } from "./file.ts";

/** Another tab may be between storing a file and storing what refers to it. */
const ORPHAN_AFTER_MS = 3_600_000;

interface Job {
  /** The file's id at first, so that an upload which an earlier page began is resumed. */
  key: string;
  readonly stopper: AbortController;
  uploading?: Promise<Attachment> | undefined;
}

/** The files of drafts and unsent messages: stored on the device until their message is stored on the server. */
export class LocalFiles {
  readonly #context: Context;
  readonly #endpoint: Endpoint;
  /** Stored by other clients, and not yet named by a draft or a message that this one knows. */
  readonly #unclaimed = new Map<string, Blob | undefined>();
  readonly #jobs = new Map<string, Job>();

  constructor(context: Context, endpoint: Endpoint) {
    this.#context = context;
    this.#endpoint = endpoint;
    context.shelf.watch<Blob>("file", (fileId, blob) =>
      blob ? this.#unclaimed.set(fileId, blob) : this.#forget(fileId),
    );
  }

  async restore(): Promise<void> {
    for (const [fileId, blob] of await this.#context.shelf.take<Blob>("file")) this.#unclaimed.set(fileId, blob);
  }

  /** It starts to go up at once, so that it is ready when its message is sent. */
  add(blob: Blob): FileRef {
    const ref = {
      file_id: `${Date.now()}-${randomId()}`,
      name: (blob as Partial<File>).name ?? "file",
      type: blob.type,
    };
    this.#show(ref, blob);
    void this.#context.shelf.write("file", ref.file_id, blob);
    this.upload(ref).catch(() => {}); // it shows as the file's `error`
    return ref;
  }

  /** Brings one that another client stored into the state. */
  load(ref: FileRef): Job {
    const known = this.#jobs.get(ref.file_id);
    if (known) return known;
    const blob = this.#unclaimed.get(ref.file_id);
    this.#unclaimed.delete(ref.file_id);
    if (blob instanceof Blob) this.#show(ref, blob);
    const job = { key: ref.file_id, stopper: new AbortController() };
    this.#jobs.set(ref.file_id, job);
    return job;
  }

  upload(ref: FileRef): Promise<Attachment> {
    const job = this.load(ref);
    job.uploading ??= this.#send(ref, job).catch((error) => {
      job.uploading = undefined;
      if (!isTransient(error)) job.key = randomId(); // the old key would only repeat the refusal
      this.#update(ref, { sent: null, error: detailsOf(error) });
      throw error;
    });
    return job.uploading;
  }

  /** For files whose uploads the server no longer has. */
  startAfresh(refs: readonly FileRef[]): void {
    for (const ref of refs) Object.assign(this.load(ref), { key: randomId(), uploading: undefined });
  }

  /** For files that nobody wants. Their uploads go too, to give the quota back. */
  discard(refs: readonly FileRef[]): void {
    const { api, store } = this.#context;
    for (const { file_id } of refs) {
      const media_id = store.state.files.get(file_id)?.attachment?.media_id;
      if (media_id) api.call("media.delete", { media_id }).catch(() => {}); // else it expires
      this.#jobs.get(file_id)?.stopper.abort();
    }
    this.remove(refs);
  }

  remove(refs: readonly FileRef[]): void {
    for (const { file_id } of refs) {
      this.#forget(file_id);
      void this.#context.shelf.write("file", file_id, undefined);
    }
  }

  /** After drafts and the outbox have loaded theirs: a crash may have left files that neither names. */
  removeOrphans(): void {
    for (const fileId of this.#unclaimed.keys()) {
      if (Date.now() - Number.parseInt(fileId, 10) < ORPHAN_AFTER_MS) continue;
      this.#unclaimed.delete(fileId);
      void this.#context.shelf.write("file", fileId, undefined);
    }
  }

  #forget(fileId: string): void {
    this.#jobs.get(fileId)?.stopper.abort(closedError());
    this.#jobs.delete(fileId);
    this.#unclaimed.delete(fileId);
    this.#set(fileId, undefined);
  }

  async #send(ref: FileRef, job: Job): Promise<Attachment> {
    const { store, connection, lifetime } = this.#context;
    const file = store.state.files.get(ref.file_id)?.file;
    if (!file)
      throw new HubbubError({ code: "invalid", message: "The file is no longer on this device.", field: "file" });
    this.#update(ref, { sent: 0, error: null });
    return lifetime.run(job.stopper.signal, async (signal) => {
      await connection.whenUp(signal);
      const send = () =>
        upload(this.#context, this.#endpoint, file, {
          signal,
          fields: { idempotency_key: job.key },
          onProgress: ({ sentBytes, totalBytes }) => this.#update(ref, { sent: sentBytes / (totalBytes || 1) }),
        });
      // Tabs take turns, or each would disturb the other's parts.
      const locks = globalThis.navigator?.locks;
      const { attachment } = await (locks ? locks.request(`hubbub.file.${ref.file_id}`, { signal }, send) : send());
      this.#update(ref, { sent: null, attachment });
      return attachment;
    });
  }

  #show({ file_id, name, type }: FileRef, blob: Blob): void {
    this.#set(file_id, { file: new File([blob], name, { type }), sent: null, attachment: null, error: null });
  }

  #update({ file_id }: FileRef, changes: Partial<LocalFile>): void {
    const shown = this.#context.store.state.files.get(file_id);
    if (shown) this.#set(file_id, { ...shown, ...changes });
  }

  #set(fileId: string, file: LocalFile | undefined): void {
    const { store } = this.#context;
    store.update({ files: withKey(store.state.files, fileId, file) });
  }
}
