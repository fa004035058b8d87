import { HubbubError, hasCode } from "@hubbub/sdk";

const DEVICE_PROBLEMS: Record<string, string> = {
  NotAllowedError: "The browser did not allow that. Check this site’s permissions.",
  NotFoundError: "No microphone or camera was found.",
  NotReadableError: "The microphone or camera is in use by another program.",
};

export const codeOf = (error: unknown) => (error instanceof HubbubError ? error.code : undefined);
export const isOffline = (error: unknown): boolean => hasCode(error, "network", "timeout");

export function explain(error: unknown): string {
  if (isOffline(error)) return "Hubbub can’t be reached. Check your connection.";
  if (!(error instanceof Error)) return "Something went wrong.";
  return DEVICE_PROBLEMS[error.name] ?? error.message.replaceAll("`", "");
}
