import { signal } from "@preact/signals";
import { stored } from "./stored.ts";

export const isPageVisible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => {
  isPageVisible.value = !document.hidden;
});

export const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

/** Enter sends, except on a touch screen, with Shift, or while it confirms an input method's candidate. */
export const isSendKey = (event: KeyboardEvent) =>
  event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229 && !isTouchScreen();

export type Theme = "system" | "light" | "dark";
export const theme = stored<Theme>("theme", "system", "device");
theme.subscribe((chosen) => {
  document.documentElement.dataset.theme = chosen;
});
