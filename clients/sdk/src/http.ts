import { type ErrorCode, HubbubError, networkError } from "./errors.ts";
import type { Fields, Reply } from "./operations.ts";

export const API_ROOT = "/api/v1";

export interface Endpoint {
  /** With no slash at the end. */
  readonly url: string;
  readonly token: string | undefined;
  /** The person whom the back end acts as. */
  readonly actingAs?: string | undefined;
}

export function authorization({ token, actingAs }: Endpoint): Record<string, string> {
  return {
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(actingAs !== undefined && { "Hubbub-As": encodeURIComponent(actingAs) }),
  };
}

/** The result in a response's body, or its error thrown. */
export function readReply(status: number, body: string): Reply {
  let reply: Reply | undefined;
  try {
    reply = JSON.parse(body);
  } catch {
    // A proxy's page, handled below.
  }
  if (reply?.error?.code) throw new HubbubError(reply.error);
  if (reply && status < 300) return reply;
  const byStatus: Record<number, ErrorCode> = { 404: "not_found", 413: "too_large", 429: "rate_limited" };
  const code = byStatus[status] ?? (status >= 400 && status < 500 && status !== 408 ? "invalid" : "unavailable");
  throw new HubbubError({ code, message: `Something other than Hubbub answered, with HTTP status ${status}.` });
}

function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

export async function download(endpoint: Endpoint, path: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(`${endpoint.url}${API_ROOT}${path}`, { headers: authorization(endpoint), signal }).catch(
    (error) => {
      throw signal?.aborted ? signal.reason : networkError(error);
    },
  );
  if (!response.ok) readReply(response.status, await response.text());
  return response;
}

export async function requestOverHttp(
  endpoint: Endpoint,
  [method, template]: [string, string],
  input: Fields,
  signal: AbortSignal,
  more: RequestInit = {},
): Promise<Reply> {
  const fields = { ...input };
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(fields[name] ?? "");
    delete fields[name];
    // A URL would fold these away, and so reach another route.
    if (/^\.{0,2}$/.test(value)) {
      throw new HubbubError({ code: "invalid", message: `\`${name}\` is missing, or not an id.`, field: name });
    }
    return encodeURIComponent(value);
  });
  const request: RequestInit = { ...more, method, signal, headers: authorization(endpoint) };
  let query = "";
  if (method === "GET" || method === "DELETE") {
    const given = Object.entries(fields).filter(([, value]) => value != null);
    query = String(new URLSearchParams(given.map(([name, value]) => [name, asText(value)])));
  } else {
    request.headers = { ...request.headers, "Content-Type": "application/json" };
    request.body = JSON.stringify(fields);
  }
  let status: number, body: string;
  try {
    const response = await fetch(`${endpoint.url}${API_ROOT}${path}${query && `?${query}`}`, request);
    [status, body] = [response.status, await response.text()];
  } catch (error) {
    throw signal.aborted ? signal.reason : networkError(error);
  }
  return readReply(status, body);
}
