import { NO_RETRIES } from "../chore.ts";
import type { Context } from "../context.ts";
import { HubbubError, hasCode, isTransient, mayWaitFor } from "../errors.ts";
import type { Attachment, Upload } from "../generated/types.ts";
import type { Endpoint } from "../http.ts";
import type { Input } from "../operations.ts";
import { guarded } from "../util/emitter.ts";
import { randomId } from "../util/ids.ts";
import { backoff, sleep, underSignals } from "../util/waiting.ts";
import { FormSender, PART_BYTES, type Sender, TusSender } from "./senders.ts";

/** In a row, with no headway, while the server can otherwise be reached. */
const MAX_FAILURES = 6;
/** For a `media.state` that is lost. */
const POLL_MS = 2_000;

export interface UploadProgress {
  phase: "sending" | "processing";
  sentBytes: number;
  totalBytes: number;
}

export interface UploadOptions {
  /** Default: a File's own name. */
  fileName?: string | undefined;
  /** Such as `as_file` or `filter`. */
  fields?: Input<"media.upload"> | undefined;
  onProgress?: ((progress: UploadProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export type CompletedUpload = Upload & { attachment: Attachment };

export function upload(context: Context, endpoint: Endpoint, file: Blob, options: UploadOptions) {
  return context.lifetime.run(options.signal, async (signal): Promise<CompletedUpload> => {
    const tell = (phase: UploadProgress["phase"], sentBytes: number) =>
      guarded(() => options.onProgress?.({ phase, sentBytes, totalBytes: file.size }));
    const { idempotency_key, ...fields } = options.fields ?? {};
    const sender: Sender = new (file.size > PART_BYTES ? TusSender : FormSender)({
      endpoint,
      file,
      fileName: options.fileName ?? (file as Partial<File>).name ?? "file",
      fields: asTexts(fields),
      idempotencyKey: idempotency_key ?? randomId(),
      signal,
      onSent: (bytes) => tell("sending", bytes),
    });
    try {
      tell("sending", 0);
      await sendPatiently(context, sender, signal);
      tell("processing", file.size);
      const state = await processed(context, sender.mediaId ?? "", signal);
      if (state.attachment) return { ...state, attachment: state.attachment };
      throw new HubbubError({ code: "invalid", message: state.failure ?? "The upload failed.", field: "file" });
    } catch (error) {
      // To give the quota back now. Otherwise the upload expires, unless another client goes on with it.
      if (signal.aborted && sender.mediaId && !hasCode(signal.reason, "closed"))
        context.api.call("media.delete", { media_id: sender.mediaId }).catch(() => {});
      throw error;
    }
  });
}

function asTexts(fields: object): Record<string, string> {
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );
}

/** An outage of any length is waited out. */
async function sendPatiently({ connection }: Context, sender: Sender, signal: AbortSignal): Promise<void> {
  for (let attempts = 0, failures = 0; ; attempts++) {
    const before = sender.storedBytes;
    try {
      return await sender.send();
    } catch (error) {
      if (sender.storedBytes > before) attempts = failures = 0;
      if (!mayWaitFor(error) || (connection.isUp && ++failures >= MAX_FAILURES)) throw error;
      await sleep(backoff(attempts, error), signal);
    }
  }
}

function processed({ api, connection }: Context, media_id: string, signal: AbortSignal): Promise<Upload> {
  const isOver = (state: Upload) => state.media_id === media_id && ["completed", "failed"].includes(state.status);
  return underSignals([signal], async (waiting) => {
    let unsubscribe = () => {};
    const told = new Promise<Upload>((resolve) => {
      unsubscribe = connection.events.on("media.state", (state) => isOver(state) && resolve(state));
    });
    const polled = async () => {
      for (; ; await sleep(POLL_MS, waiting.signal)) {
        try {
          const state = await api.call("media.status", { media_id }, { ...NO_RETRIES, signal: waiting.signal });
          if (isOver(state)) return state;
        } catch (error) {
          if (!isTransient(error)) throw error;
        }
      }
    };
    try {
      return await Promise.race([told, polled()]);
    } finally {
      unsubscribe();
      waiting.abort();
    }
  });
}
