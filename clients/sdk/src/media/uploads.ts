import type { Context } from "../context.ts";
import { HubbubError } from "../errors.ts";
import { API_ROOT, authorization, type Endpoint, readReply } from "../http.ts";
import { randomId } from "../util/ids.ts";
import { sleep } from "../util/waiting.ts";
import { transfer } from "./transfer.ts";
import type { Attachment, Upload } from "./wire.ts";

export interface UploadProgress {
  phase: "sending" | "processing";
  sentBytes: number;
  totalBytes: number;
}

export interface UploadOptions {
  /** Default: a File's own name. */
  fileName?: string | undefined;
  /** The upload's optional form fields. */
  fields?: Record<string, string | number | boolean | undefined> | undefined;
  onProgress?: ((progress: UploadProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
}

export type CompletedUpload = Upload & { attachment: Attachment };

export function upload(
  context: Context,
  endpoint: Endpoint,
  file: Blob,
  options: UploadOptions,
): Promise<CompletedUpload> {
  return context.lifetime.run(options.signal, async (signal) => {
    const body = new FormData();
    for (const [name, value] of Object.entries(options.fields ?? {}))
      if (value !== undefined) body.set(name, String(value));
    body.set("file", file, options.fileName ?? (file as File).name ?? "file");
    const totalBytes = file.size;
    const url = `${endpoint.url}${API_ROOT}/media`;
    const headers = authorization(endpoint);
    const answer = await transfer({
      method: "POST",
      url,
      headers: { ...headers, "Idempotency-Key": randomId() },
      body,
      signal,
      onProgress: (share) =>
        options.onProgress?.({ phase: "sending", sentBytes: Math.round(share * totalBytes), totalBytes }),
    });
    let state = readReply(answer.status, answer.body) as unknown as Upload;
    options.onProgress?.({ phase: "processing", sentBytes: totalBytes, totalBytes });
    while (state.status === "processing") {
      await sleep(300, signal);
      const polled = await transfer({ method: "GET", url: `${url}/${state.media_id}/status`, headers, signal });
      state = readReply(polled.status, polled.body) as unknown as Upload;
    }
    if (!state.attachment) throw new HubbubError({ code: "invalid", message: state.failure ?? "The upload failed." });
    return state as CompletedUpload;
  });
}
