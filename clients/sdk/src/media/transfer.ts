import { networkError, timeoutError } from "../errors.ts";
import { readReply } from "../http.ts";
import { underSignals } from "../util/waiting.ts";

/** With nothing sent or answered for this long, the link is taken for dead. */
const STALL_MS = 60_000;

export interface Transfer {
  method: string;
  url: string;
  headers: Record<string, string>;
  body?: Blob | FormData;
  signal: AbortSignal;
  /** The share of the body that has gone, from 0 to 1. */
  onProgress?: (share: number) => void;
}

export interface Answer {
  status: number;
  body: string;
  header(name: string): string | null;
}

/** One HTTP request with a large body. In browsers only XMLHttpRequest reports how much of one has gone. */
export function transfer(request: Transfer): Promise<Answer> {
  return underSignals([request.signal], async (attempt) => {
    const watch = () => setTimeout(() => attempt.abort(timeoutError()), STALL_MS);
    let stall = watch();
    const onProgress = (share: number) => {
      clearTimeout(stall);
      stall = watch();
      request.onProgress?.(share);
    };
    const send = typeof XMLHttpRequest === "undefined" ? overFetch : overXhr;
    const answer = await send({ ...request, signal: attempt.signal, onProgress })
      .catch((error) => Promise.reject(attempt.signal.aborted ? attempt.signal.reason : networkError(error)))
      .finally(() => clearTimeout(stall));
    if (answer.status >= 300) readReply(answer.status, answer.body); // throws
    return answer;
  });
}

async function overFetch({ method, url, headers, body, signal, onProgress }: Transfer): Promise<Answer> {
  const response = await fetch(url, { method, headers, body, signal });
  if (response.ok) onProgress?.(1);
  return { status: response.status, body: await response.text(), header: (name) => response.headers.get(name) };
}

function overXhr({ method, url, headers, body, signal, onProgress }: Transfer): Promise<Answer> {
  const xhr = new XMLHttpRequest();
  signal.addEventListener("abort", () => xhr.abort());
  return new Promise((resolve, reject) => {
    xhr.open(method, url);
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.upload.onprogress = ({ loaded, total }) => total && onProgress?.(loaded / total);
    xhr.onload = () =>
      resolve({ status: xhr.status, body: xhr.responseText, header: (name) => xhr.getResponseHeader(name) });
    xhr.onerror = xhr.onabort = reject;
    xhr.send(body);
  });
}
