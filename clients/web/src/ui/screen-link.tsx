import type { ComponentChildren } from "preact";
import { rooted } from "../lib/root.ts";
import { isScreenOffered } from "../lib/screen-needs.ts";

interface Props {
  to: string;
  /** It is nothing but a way to the screen, and so goes when that is closed. */
  isControl?: boolean;
  class?: string;
  title?: string;
  tabIndex?: number;
  "aria-label"?: string;
  children: ComponentChildren;
}

/** A link to one of the app's screens. If that is closed, its content shows and leads nowhere. */
export function ScreenLink({ to, isControl, ...props }: Props) {
  if (isScreenOffered(to)) return <a href={rooted(to)} {...props} />;
  if (isControl) return null;
  return (
    <span class={props.class} title={props.title}>
      {props.children}
    </span>
  );
}
