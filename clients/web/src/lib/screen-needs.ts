import type { OperationName } from "@hubbub/sdk";
import { isAnyOffered } from "./offered.ts";

/** By address: the operations of which a screen needs at least one to have anything to show. */
const SCREEN_NEEDS: [RegExp, OperationName[]][] = [
  [/^\/join\/./, ["chat.invite.get"]],
  [/^\/calls\/?$/, ["call.list", "call.test"]],
  [/^\/feed\/?$/, ["feed.get", "feed.following", "feed.groups", "post.public.list", "story.tray"]],
  [/^\/feed\/./, ["post.group.list"]],
  [/^\/explore\/?$/, ["explore.get"]],
  [/^\/explore\/./, ["explore.topic.get"]],
  [/^\/reels\/?$/, ["reel.list"]],
  [/^\/posts\/./, ["post.get"]],
  [/^\/tags\/./, ["hashtag.post.list"]],
  [/^\/places\/./, ["location.post.list"]],
  [/^\/people\/?$/, ["user.search", "user.suggestions", "hashtag.search"]],
  [/^\/people\/system$/, []], // the back end has no profile
  [/^\/people\/(@|%40)/, ["user.lookup"]],
  [/^\/people\/./, ["user.get"]],
  [/^\/activity\/?$/, ["notification.list"]],
  [/^\/moderation\/?$/, ["moderation.report.list"]],
];

export function isScreenOffered(address: string): boolean {
  const path = address.replace(/[?#].*/, "");
  const needs = SCREEN_NEEDS.find(([pattern]) => pattern.test(path))?.[1];
  return !needs || isAnyOffered(needs);
}
