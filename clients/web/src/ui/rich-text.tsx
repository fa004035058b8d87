import type { ComponentChildren } from "preact";
import { rooted, unrooted } from "../lib/root.ts";

const TOKEN =
  /(https?:\/\/[^\s<>"]+)|(?<![\p{L}\p{N}_])([#@][\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_]|[.-](?=[\p{L}\p{N}]))*)/giu;

/** Without the punctuation of the sentence around it. */
function trimLink(link: string): string {
  let end = link.length;
  const trailing = link.includes("(") ? ".,!?:;'" : ".,!?:;')";
  while (trailing.includes(link.charAt(end - 1))) end--;
  return link.slice(0, end);
}

export const NameLink = ({ username }: { username: string }) => (
  <a href={rooted(`/people/@${encodeURIComponent(username)}`)}>@{username}</a>
);

type NameView = (username: string) => ComponentChildren;
const linkedName: NameView = (username) => <NameLink username={username} />;

/** The usernames that a text has after an @. */
export const namesIn = (text: string) =>
  Array.from(text.matchAll(TOKEN), ([token]) => token).flatMap((token) => (token[0] === "@" ? token.slice(1) : []));

function link(token: string, name: NameView): [string, ComponentChildren] {
  if (token[0] === "@") return [token, name(token.slice(1))];
  if (token[0] === "#") {
    const [tag = token] = token.split(/[.-]/);
    return [
      tag,
      <a key={tag} href={rooted(`/tags/${encodeURIComponent(tag.slice(1))}`)}>
        {tag}
      </a>,
    ];
  }
  const url = trimLink(token);
  if (!URL.canParse(url)) return [url, url];
  // Judged once parsed: `/join/..//host` would leave a path that names another host.
  const { origin, pathname } = new URL(url);
  const isOwn = origin === location.origin && /^\/(join|posts|people)\/[\w-]+$/.test(unrooted(pathname) ?? "");
  const href = isOwn ? pathname : url;
  return [
    url,
    <a key={url} href={href} target={isOwn ? undefined : "_blank"} rel="noopener noreferrer">
      {url}
    </a>,
  ];
}

/** People's text, only ever as text nodes, with web addresses, @names and #tags as links. */
export function RichText({ text, name = linkedName }: { text: string; name?: NameView }) {
  const parts: ComponentChildren[] = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const [used, node] = link(match[0], name);
    parts.push(text.slice(done, match.index), [node]);
    done = match.index + used.length;
  }
  return (
    <span class="rich" dir="auto">
      {parts}
      {text.slice(done)}
    </span>
  );
}
