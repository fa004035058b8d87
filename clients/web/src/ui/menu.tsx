import { autoUpdate, computePosition, flip, offset, type ReferenceElement, shift } from "@floating-ui/dom";
import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps } from "preact";
import { classes } from "../lib/format.ts";
import { isOffered, type Needs } from "../lib/offered.ts";
import { Button } from "./buttons.tsx";
import { Modal, openDialog, useClose } from "./dialogs.tsx";
import { attempt } from "./toasts.tsx";

interface Item {
  label: string;
  icon: LucideIcon;
  run: () => unknown;
  danger?: boolean;
  /** It is left out if this is closed. */
  needs?: Needs;
}
export type MenuItems = (Item | false | null | undefined)[];

const MARGIN = 8;

const offeredOf = (items: MenuItems) => items.filter((item): item is Item => !!item && isOffered(item.needs));

/** Where it was at the time: what was pressed may go while its menu is open. */
function anchorOf(event: Event): ReferenceElement {
  const pressed = (event.currentTarget ?? event.target) as Element;
  const isAtPointer = event instanceof MouseEvent && event.type !== "click" && event.x > 0;
  const box = isAtPointer ? new DOMRect(event.x, event.y) : pressed.getBoundingClientRect();
  return { getBoundingClientRect: () => box };
}

function place(popup: HTMLElement, anchor: ReferenceElement) {
  const middleware = [offset(4), flip({ padding: MARGIN }), shift({ padding: MARGIN, crossAxis: true })];
  return autoUpdate(anchor, popup, async () => {
    const { x, y } = await computePosition(anchor, popup, { strategy: "fixed", placement: "bottom-start", middleware });
    popup.style.setProperty("--left", `${x}px`);
    popup.style.setProperty("--top", `${y}px`);
  });
}

function moveFocus(event: KeyboardEvent) {
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget as Element).querySelectorAll("button")];
  buttons.at((buttons.indexOf(event.target as HTMLButtonElement) + step) % buttons.length)?.focus();
}

/** Beside what was pressed; on a phone, a sheet at the bottom. */
export function openPopup(event: Event, label: string, content: ComponentChildren) {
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
      {offeredOf(items).map((item) => (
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
      ))}
    </div>
  );
}

/** False if it would be empty. */
export const openMenu = (event: Event, items: MenuItems) =>
  offeredOf(items).length > 0 && openPopup(event, "Options", <Menu items={items} />);

/** It is left out if its menu would be empty. */
export function MenuButton({ items, ...button }: ComponentProps<typeof Button> & { items: MenuItems }) {
  return offeredOf(items).length ? <Button {...button} onClick={(event) => openMenu(event, items)} /> : null;
}
