import { useRef } from "preact/hooks";

const HOLD_MS = 500;
const SLACK_PX = 10;

/**
 * Props that open a menu on a right click, the menu key or a long press. Safari on phones has no event for the last.
 * `open` gives false to leave the press to the browser.
 */
export function useContextMenu(open: (event: MouseEvent) => unknown) {
  const press = useRef<{ timer: ReturnType<typeof setTimeout>; x: number; y: number; hasOpened?: boolean }>(null);
  const cancel = () => clearTimeout(press.current?.timer);
  function openOnce(event: MouseEvent) {
    cancel();
    if (press.current?.hasOpened) return event.preventDefault();
    const hasOpened = open(event) !== false;
    if (press.current) press.current.hasOpened = hasOpened;
  }
  return {
    onContextMenu: openOnce,
    onPointerDown(event: PointerEvent) {
      const { pointerType, x, y } = event;
      press.current = pointerType === "touch" ? { timer: setTimeout(() => openOnce(event), HOLD_MS), x, y } : null;
    },
    onPointerMove({ x, y }: PointerEvent) {
      if (press.current && Math.hypot(x - press.current.x, y - press.current.y) > SLACK_PX) cancel();
    },
    onPointerCancel: cancel,
    onTouchEnd(event: TouchEvent) {
      cancel();
      if (press.current?.hasOpened && event.cancelable) event.preventDefault(); // or lifting the finger would click
      press.current = null;
    },
  };
}
