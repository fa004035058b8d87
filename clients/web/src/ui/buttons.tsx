import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { classes } from "../lib/format.ts";
import { isOffered, type Needs } from "../lib/offered.ts";
import { attempt } from "./toasts.tsx";

export type Click = MouseEvent & { currentTarget: HTMLButtonElement };

interface Props {
  /** While a promise from it is pending, further presses are ignored. Its failure becomes a toast. */
  onClick?: (event: Click) => unknown;
  icon?: LucideIcon;
  kind?: "primary" | "danger" | "quiet";
  label?: string;
  class?: string;
  submit?: boolean;
  busy?: boolean;
  disabled?: boolean;
  pressed?: boolean;
  /** It is left out if this is closed. */
  needs?: Needs;
  children?: ComponentChildren;
}

export function Button({ icon: Icon, onClick, ...props }: Props) {
  const [working, setWorking] = useState(false);
  const busy = working || props.busy;
  async function press(event: Click) {
    if (busy || props.disabled) return event.preventDefault();
    if (!onClick) return;
    setWorking(true);
    await attempt(() => onClick(event));
    setWorking(false);
  }
  if (!isOffered(props.needs)) return null;
  return (
    <button
      type={props.submit ? "submit" : "button"}
      class={classes(props.children === undefined ? "icon-button" : "button", props.kind, props.class)}
      aria-label={props.label}
      title={props.label}
      aria-pressed={props.pressed}
      aria-busy={busy}
      aria-disabled={props.disabled} // `disabled` would drop the focus
      onClick={press}
    >
      {Icon && <Icon />}
      {props.children}
    </button>
  );
}

export function Badge({ count, muted }: { count: number; muted?: boolean }) {
  if (!count) return null;
  return (
    <span class={classes("badge", muted && "muted")}>
      {count > 99 ? "99+" : count}
      <span class="unseen"> unread</span>
    </span>
  );
}

interface TabsProps<T> {
  label: string;
  options: readonly (readonly [T, string])[];
  value: T;
  onChange: (value: T) => void;
}

export function Tabs<T>({ label, options, value, onChange }: TabsProps<T>) {
  return (
    <fieldset class="tabs" aria-label={label}>
      {options.map(([option, name]) => (
        <button type="button" key={name} aria-pressed={option === value} onClick={() => onChange(option)}>
          {name}
        </button>
      ))}
    </fieldset>
  );
}
