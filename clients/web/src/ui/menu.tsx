import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { classes } from "../lib/format.ts";
import { Modal, openDialog, useClose } from "./dialogs.tsx";
import { attempt } from "./toasts.tsx";

interface Item {
  label: string;
  icon: LucideIcon;
  run: () => unknown;
  danger?: boolean;
}
export type MenuItems = (Item | false | null | undefined)[];

const MARGIN = 8;

function anchorOf(event: MouseEvent): DOMRect {
  if (event.type === "contextmenu" && event.x) return new DOMRect(event.x, event.y);
  return (event.currentTarget as Element).getBoundingClientRect();
}

function place(popup: HTMLElement, anchor: DOMRect) {
  const { offsetWidth: width, offsetHeight: height } = popup;
  const left = anchor.left + width + MARGIN > innerWidth ? anchor.right - width : anchor.left;
  const top = anchor.bottom + height + 2 * MARGIN > innerHeight ? anchor.top - height - 4 : anchor.bottom + 4;
  popup.style.setProperty("--left", `${Math.max(MARGIN, left)}px`);
  popup.style.setProperty("--top", `${Math.max(MARGIN, top)}px`);
}

function moveFocus(event: KeyboardEvent) {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as Element).querySelectorAll("button")];
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
}

/** Beside what was pressed; on a phone, a sheet at the bottom. */
export function openPopup(event: MouseEvent, label: string, content: ComponentChildren) {
  event.preventDefault();
  const anchor = anchorOf(event);
  openDialog(
    <Modal label={label} class="popup" onOpen={(popup) => place(popup, anchor)} onKeyDown={moveFocus}>
      {content}
    </Modal>,
  );
}

export function Menu({ items }: { items: MenuItems }) {
  const close = useClose();
  function choose(item: Item) {
    close();
    // After the menu has gone and given the focus back, so that the choice may take it.
    setTimeout(() => attempt(item.run));
  }
  return (
    <div role="menu">
      {items.map(
        (item) =>
          item && (
            <button
              type="button"
              role="menuitem"
              key={item.label}
              class={classes(item.danger && "danger")}
              onClick={() => choose(item)}
            >
              <item.icon />
              {item.label}
            </button>
          ),
      )}
    </div>
  );
}

export const openMenu = (event: MouseEvent, items: MenuItems) => openPopup(event, "Options", <Menu items={items} />);
