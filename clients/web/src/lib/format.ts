import { now } from "./clock.ts";

const DAY = 86_400_000;
const formatter = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat(undefined, options);
const CLOCK = formatter({ hour: "numeric", minute: "2-digit" });
const WEEKDAY = formatter({ weekday: "long" });
const SHORT_WEEKDAY = formatter({ weekday: "short" });
const DATE = formatter({ month: "short", day: "numeric" });
const DATE_WITH_YEAR = formatter({ dateStyle: "medium" });
const FULL = formatter({ dateStyle: "medium", timeStyle: "short" });
const COMPACT = new Intl.NumberFormat(undefined, { notation: "compact" });
const GRAPHEMES = new Intl.Segmenter();

export const startOfDay = (time: string | number) => new Date(time).setHours(0, 0, 0, 0);
const daysAgo = (time: string) => Math.round((startOfDay(now()) - startOfDay(time)) / DAY);
const date = (time: string) => (daysAgo(time) < 300 ? DATE : DATE_WITH_YEAR).format(new Date(time));

export const clockTime = (time: string) => CLOCK.format(new Date(time));
export const fullTime = (time: string) => FULL.format(new Date(time));
export const compact = (count: number) => COMPACT.format(count);
export const counted = (count: number, one: string, many = `${one}s`) =>
  `${compact(count)} ${count === 1 ? one : many}`;
export const graphemes = (text: string) => Array.from(GRAPHEMES.segment(text), ({ segment }) => segment);
export const classes = (...names: unknown[]) => names.filter(Boolean).join(" ");

export function dayName(time: string): string {
  const days = daysAgo(time);
  if (days < 2) return days < 1 ? "Today" : "Yesterday";
  return days < 7 ? WEEKDAY.format(new Date(time)) : date(time);
}

export function listTime(time: string): string {
  const days = daysAgo(time);
  if (days < 1) return clockTime(time);
  return days < 7 ? SHORT_WEEKDAY.format(new Date(time)) : date(time);
}

export function ago(time: string): string {
  const minutes = Math.floor((now() - Date.parse(time)) / 60_000);
  if (minutes < 60) return minutes < 1 ? "just now" : `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return minutes < 7 * 24 * 60 ? `${Math.floor(minutes / (24 * 60))} d ago` : date(time);
}

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  const two = (part: number) => String(Math.floor(part) % 60).padStart(2, "0");
  if (whole < 3600) return `${Math.floor(whole / 60)}:${two(whole)}`;
  return `${Math.floor(whole / 3600)}:${two(whole / 60)}:${two(whole)}`;
}

export function fileSize(bytes: number): string {
  const step = Math.min(3, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${Number((bytes / 1000 ** step).toFixed(1))} ${["bytes", "kB", "MB", "GB"][step]}`;
}

/** `crypto.randomUUID` is missing from pages that are served without TLS. */
export const randomKey = () =>
  Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("");

/** A name that an app's programmer chose, such as `order_updates`, as words. */
export const asWords = (name: string) =>
  (name.replace(/[_.:-]+/g, " ").trim() || name).replace(/^./u, (first) => first.toUpperCase());
