import { networkError } from "../errors.ts";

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
export async function transfer(request: Transfer): Promise<Answer> {
  try {
    return await (typeof XMLHttpRequest === "undefined" ? overFetch(request) : overXhr(request));
  } catch (error) {
    throw request.signal.aborted ? request.signal.reason : networkError(error);
  }
}

async function overFetch({ method, url, headers, body, signal, onProgress }: Transfer): Promise<Answer> {
  const response = await fetch(url, { method, headers, body, signal });
  if (response.ok) onProgress?.(1);
  return { status: response.status, body: await response.text(), header: (name) => response.headers.get(name) };
}

function overXhr({ method, url, headers, body, signal, onProgress }: Transfer): Promise<Answer> {
  signal.throwIfAborted();
  const xhr = new XMLHttpRequest();
  const abort = () => xhr.abort();
  signal.addEventListener("abort", abort);
  return new Promise<Answer>((resolve, reject) => {
    xhr.open(method, url);
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.upload.onprogress = ({ loaded, total }) => total && onProgress?.(loaded / total);
    xhr.onload = () =>
      resolve({ status: xhr.status, body: xhr.responseText, header: (name) => xhr.getResponseHeader(name) });
    xhr.onerror = xhr.onabort = reject;
    xhr.send(body);
  }).finally(() => signal.removeEventListener("abort", abort));
}
