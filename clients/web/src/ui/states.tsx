import { CircleSlash, CloudOff, type LucideIcon, SearchX, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import type { Fetched, Paged } from "../cache/queries.ts";
import { codeOf, explain, isOffline } from "../lib/errors.ts";
import { useInView } from "../lib/hooks.ts";
import { NOT_OFFERED } from "../lib/offered.ts";
import { Button } from "./buttons.tsx";

export const Spinner = () => <span class="spinner" role="progressbar" aria-label="Loading" />;

export function Skeleton({ rows = 4 }: { rows?: number }) {
  return (
    <div class="skeleton" role="progressbar" aria-label="Loading">
      {Array.from({ length: rows }, (_, row) => row).map((row) => (
        <div key={row} />
      ))}
    </div>
  );
}

export function Empty(props: { icon: LucideIcon; title: string; hint?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <span class="empty-icon">
        <props.icon />
      </span>
      <h2>{props.title}</h2>
      {props.hint && <p>{props.hint}</p>}
      {props.children}
    </div>
  );
}

export const NotOffered = ({ children }: { children?: ComponentChildren }) => (
  <Empty icon={CircleSlash} title="This isn’t offered here" hint="It is turned off on this server.">
    {children}
  </Empty>
);

export function Failure({ error, retry }: { error: unknown; retry: () => unknown }) {
  if (error === NOT_OFFERED) return <NotOffered />;
  if (codeOf(error) === "not_found" || codeOf(error) === "forbidden") {
    return <Empty icon={SearchX} title="This isn’t available" hint="It may be private, or it may have been removed." />;
  }
  const [icon, title] = isOffline(error) ? [CloudOff, "No connection"] : [TriangleAlert, "This didn’t load"];
  return (
    <Empty icon={icon} title={title} hint={explain(error)}>
      <Button onClick={retry}>Try again</Button>
    </Empty>
  );
}

export function Await<T>({ loaded, children }: { loaded: Fetched<T>; children: (value: T) => ComponentChildren }) {
  if (loaded.value !== undefined) return <>{children(loaded.value)}</>;
  return loaded.error ? <Failure error={loaded.error} retry={loaded.reload} /> : <Skeleton />;
}

function More({ load }: { load: () => void }) {
  const [ref, inView] = useInView<HTMLDivElement>();
  useEffect(() => {
    if (inView) load();
  }, [inView, load]);
  return (
    <div class="more">
      <div ref={ref} />
      <Spinner />
    </div>
  );
}

/** A list that loads its next page as its end comes near. */
export function PagedList<T>(props: {
  paged: Paged<T>;
  empty: ComponentChildren;
  children: (item: T) => ComponentChildren;
}) {
  const { items, error, hasMore, loadMore, isFirstLoad } = props.paged;
  if (isFirstLoad && !error) return <Skeleton />;
  return (
    <>
      {items.map((item) => props.children(item))}
      {error ? (
        <Failure error={error} retry={loadMore} />
      ) : hasMore ? (
        <More load={loadMore} />
      ) : (
        !items.length && props.empty
      )}
    </>
  );
}
