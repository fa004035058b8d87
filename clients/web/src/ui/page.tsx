import { ArrowLeft } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useArrival } from "../lib/focus.ts";
import { isOffered, type Needs } from "../lib/offered.ts";
import { goBack, isReturn } from "../lib/router.tsx";
import { isScreenOffered } from "../lib/screen-needs.ts";
import { Button } from "./buttons.tsx";

/** By address: how far it was scrolled, and which of its links led away. */
const places = new Map<string, { top: number; link: number }>();

export function Page(props: {
  title: string;
  back?: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  const { back } = props;
  const heading = useArrival<HTMLHeadingElement>();
  const scroller = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, { pathname }] = [scroller.current, location];
    const links = () => [...(element?.querySelectorAll("a") ?? [])];
    const place = isReturn ? places.get(pathname) : undefined;
    if (place) {
      element?.scrollTo(0, place.top);
      links()[place.link]?.focus({ preventScroll: true });
    }
    return () => {
      places.set(pathname, {
        top: element?.scrollTop ?? 0,
        link: links().indexOf(document.activeElement as HTMLAnchorElement),
      });
    };
  }, []);
  return (
    <section class="page">
      <header class="bar">
        {back && <BackButton to={back} />}
        <h1 class="grow clip" ref={heading}>
          {props.title}
        </h1>
        {props.actions}
      </header>
      <div class="scroll" ref={scroller}>
        <div class="column">{props.children}</div>
      </div>
    </section>
  );
}

export function Section({ title, needs, children }: { title: string; needs?: Needs; children: ComponentChildren }) {
  if (!isOffered(needs)) return null;
  return (
    <section class="section" aria-label={title}>
      <h2>{title}</h2>
      <div class="card">{children}</div>
    </section>
  );
}

export const BackButton = ({ to, ...look }: { to: string; class?: string }) => (
  <Button {...look} icon={ArrowLeft} label="Back" onClick={() => goBack(isScreenOffered(to) ? to : "/chats")} />
);
