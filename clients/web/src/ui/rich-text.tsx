import { type Entity, textParts } from "@hubbub/sdk";
import { unrooted } from "../lib/root.ts";
import { isScreenOffered } from "../lib/screen-needs.ts";
import { ScreenLink } from "./screen-link.tsx";

function Link({ text, entity: { user_id, tag, url } }: { text: string; entity: Entity }) {
  if (user_id) return <ScreenLink to={`/people/${user_id}`}>{text}</ScreenLink>;
  if (tag) return <ScreenLink to={`/tags/${encodeURIComponent(tag)}`}>{text}</ScreenLink>;
  if (!url || !URL.canParse(url)) return text;
  // Judged once parsed: `/join/..//host` would leave a path that names another host.
  const { origin, pathname } = new URL(url);
  const isOwn = origin === location.origin && /^\/(join|posts|people)\/[\w-]+$/.test(unrooted(pathname) ?? "");
  if (isOwn && !isScreenOffered(unrooted(pathname) ?? "")) return text;
  return (
    <a href={isOwn ? pathname : url} target={isOwn ? undefined : "_blank"} rel="noopener noreferrer">
      {text}
    </a>
  );
}

/** People's text, only ever as text nodes, with the web addresses, @names and #tags that the server read as links. */
export function RichText({ text, entities }: { text: string; entities?: readonly Entity[] | null | undefined }) {
  return (
    <span class="rich" dir="auto">
      {textParts(text, entities).map(({ text, entity }) =>
        entity ? <Link key={entity.offset} text={text} entity={entity} /> : text,
      )}
    </span>
  );
}
