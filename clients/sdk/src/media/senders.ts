import { hasCode } from "../errors.ts";
import { API_ROOT, authorization, type Endpoint, readReply } from "../http.ts";
import { type Transfer, transfer } from "./transfer.ts";

/** Larger files go by tus, in parts of this size. */
export const PART_BYTES = 4 * 2 ** 20;

export interface Parcel {
  endpoint: Endpoint;
  file: Blob;
  fileName: string;
  fields: Record<string, string>;
  idempotencyKey: string;
  signal: AbortSignal;
  onSent(bytes: number): void;
}

/** Gets a file to the server. After a failure, `send` may be called again, and makes no second upload. */
export interface Sender {
  /** Known once the server has heard of the upload. */
  readonly mediaId: string | undefined;
  /** How many bytes the server is known to hold. */
  readonly storedBytes: number;
  send(): Promise<void>;
}

export class FormSender implements Sender {
  mediaId: string | undefined;
  readonly storedBytes = 0;
  readonly #parcel: Parcel;

  constructor(parcel: Parcel) {
    this.#parcel = parcel;
  }

  async send(): Promise<void> {
    const { endpoint, file, fileName, fields, idempotencyKey, signal, onSent } = this.#parcel;
    const body = new FormData();
    for (const [name, value] of Object.entries(fields)) body.set(name, value);
    body.set("file", file, fileName);
    const answer = await transfer({
      method: "POST",
      url: `${endpoint.url}${API_ROOT}/media`,
      headers: { ...authorization(endpoint), "Idempotency-Key": idempotencyKey },
      body,
      signal,
      onProgress: (share) => onSent(Math.round(share * file.size)),
    });
    this.mediaId = String(readReply(answer.status, answer.body).media_id);
  }
}

/** The three requests of tus 1.0 that an upload needs. They are too few to be worth a dependency. */
export class TusSender implements Sender {
  mediaId: string | undefined;
  storedBytes = 0;
  readonly #parcel: Parcel;

  constructor(parcel: Parcel) {
    this.#parcel = parcel;
  }

  async send(): Promise<void> {
    if (this.mediaId) await this.#askOffset();
    else await this.#create();
    while (this.storedBytes < this.#parcel.file.size) {
      const from = this.storedBytes;
      try {
        await this.#sendPart();
      } catch (error) {
        // The server was still storing the part that broke off, and has got further than it said.
        if (!hasCode(error, "conflict") || (await this.#askOffset()) === from) throw error;
      }
    }
  }

  async #create(): Promise<void> {
    const { file, fileName, fields, idempotencyKey } = this.#parcel;
    const metadata = Object.entries({ ...fields, filename: fileName, filetype: file.type }).filter(([, text]) => text);
    const answer = await this.#request("POST", {
      "Upload-Length": String(file.size),
      "Upload-Metadata": metadata.map(([name, text]) => `${name} ${base64(text)}`).join(","),
      "Idempotency-Key": idempotencyKey,
    });
    this.mediaId = answer.header("Location")?.split("/").at(-1);
  }

  async #askOffset(): Promise<number> {
    this.storedBytes = Number((await this.#request("HEAD", {})).header("Upload-Offset"));
    return this.storedBytes;
  }

  async #sendPart(): Promise<void> {
    const [{ file, onSent }, from] = [this.#parcel, this.storedBytes];
    const body = file.slice(from, from + PART_BYTES);
    const headers = { "Upload-Offset": String(from), "Content-Type": "application/offset+octet-stream" };
    await this.#request("PATCH", headers, {
      body,
      onProgress: (share) => onSent(from + Math.round(share * body.size)),
    });
    this.storedBytes = from + body.size;
  }

  #request(method: string, headers: Record<string, string>, rest: Pick<Transfer, "body" | "onProgress"> = {}) {
    const { endpoint, signal } = this.#parcel;
    return transfer({
      method,
      url: `${endpoint.url}${API_ROOT}/uploads${this.mediaId ? `/${this.mediaId}` : ""}`,
      headers: { ...authorization(endpoint), "Tus-Resumable": "1.0.0", ...headers },
      signal,
      ...rest,
    });
  }
}

function base64(text: string): string {
  return btoa(Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join(""));
}
