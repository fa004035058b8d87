import { type ErrorCode, HubbubError, hasCode } from "@hubbub/sdk";

const DEVICE_PROBLEMS: Record<string, string> = {
  NotAllowedError: "The browser did not allow that. Check this site’s permissions.",
  NotFoundError: "No microphone or camera was found.",
  NotReadableError: "The microphone or camera is in use by another program.",
  NotSupportedError: "This browser can’t do that here. It may need an https address.",
  QuotaExceededError: "This device is out of space.",
};
const UNREACHABLE = "Hubbub can’t be reached. Check your connection.";
const TROUBLE = "Hubbub is having trouble. Try again in a moment.";
export const NOT_A_PICTURE = "That file isn’t a picture that Hubbub can read.";
export const NOT_VISUAL = "That file isn’t a picture or a video that Hubbub can read.";
/** The server's own words for these are meant for programmers. */
const BY_CODE: Partial<Record<ErrorCode, string>> = {
  network: UNREACHABLE,
  timeout: UNREACHABLE,
  unavailable: TROUBLE,
  internal: TROUBLE,
  not_found: "That’s no longer there. It may have been removed.",
};
/** The same, for some refusals that a person can meet. */
const REWORDED: [RegExp, string][] = [
  [/^This takes an upload of type image or video.*/, NOT_VISUAL],
  [/^This takes an upload of type image,.*/, NOT_A_PICTURE],
  [/^`\w+` is too long: at most (\d+) characters.*/, "That’s too long. It can hold $1 characters."],
  [/^`birth_date` .*/, "That can’t be your birthday. Check the year."],
  [/^`query` holds no word.*/, "Type a word to look for."],
  [/.* needs the account's `password`\.$/, "That password is wrong."],
  [/^A poll has .*/, "A poll needs a question and at least two options."],
  [/^A (\w+) needs (?:an? )?`(\w+)` that is not blank.*/, "A $1 can’t be left blank."],
  [/^The token is .*/, "You’ve been signed out."],
  [/ Send `as_file` .*|, or give `region`[^.]*/, ""],
  [/: [\da-f]{24}$/, "."],
  [/`([_\W]{1,2})`/g, "“$1”"],
];
const FOR_PROGRAMMERS = /`|\b[\da-f]{24}\b/;
const WAIT = new Intl.RelativeTimeFormat("en");

export const codeOf = (error: unknown) => (error instanceof HubbubError ? error.code : undefined);
export const isOffline = (error: unknown): boolean => hasCode(error, "network", "timeout");
/** By which whoever runs the server finds a fault of its own in the log. */
export const referenceOf = (error: unknown) =>
  error instanceof HubbubError && error.code === "internal" ? error.requestId : undefined;

function explainRefusal(error: HubbubError): string {
  const { code, message, retryAfter = 1 } = error;
  if (referenceOf(error)) return `${TROUBLE} Reference: ${error.requestId}`;
  if (code === "rate_limited") {
    const wait =
      retryAfter < 90 ? WAIT.format(retryAfter, "second") : WAIT.format(Math.ceil(retryAfter / 60), "minute");
    return `That’s too many for now. Try again ${wait}.`;
  }
  const plain = BY_CODE[code] ?? REWORDED.reduce((text, [from, to]) => text.replace(from, to), message);
  if (!FOR_PROGRAMMERS.test(plain)) return plain;
  return code === "invalid" ? "That can’t be used as it is. Check what you entered." : "That can’t be done just now.";
}

/** In a person's words. A plain `Error` is the app's own, and is worded so already. */
export function explain(error: unknown): string {
  if (error instanceof HubbubError) return explainRefusal(error);
  if (!(error instanceof Error)) return "Something went wrong.";
  return DEVICE_PROBLEMS[error.name] ?? (error.name === "Error" ? error.message : "Something went wrong.");
}
