/** Changes to what is cached. A query's key is its operation, its input and, if it is paged, the field of its items. */

import type { InfiniteData, Query } from "@tanstack/preact-query";
import { absorb, cache, ENTITY, resolve } from "./entities.ts";

type Fields = Record<string, unknown>;
export type Matcher = (operation: string, input: Fields) => unknown;

/** Reading one of these again would reorder it under the reader. Its items are kept current in place. */
export const isRanked = (operation: string) =>
  /^(feed|explore)\.|^(post\.public\.list|reel\.list|user\.suggestions)$/.test(operation);

/** With no item to keep in place, a ranked list is read again like any other. */
export function hasItems({ queryKey, state }: Query): boolean {
  const pages = (state.data as InfiniteData<Record<string, unknown[]>> | undefined)?.pages ?? [];
  return pages.some((page) => page[String(queryKey[2])]?.length);
}

const matching =
  (matches: Matcher) =>
  ({ queryKey: [operation, input] }: Query) =>
    operation !== ENTITY && !!matches(String(operation), input as Fields);

/** Reads again what is on screen. The rest is read when it is next shown. */
export async function refresh(matches: Matcher = () => true) {
  const predicate = (query: Query) =>
    matching(matches)(query) &&
    (!isRanked(String(query.queryKey[0])) || (query.state.status !== "pending" && !hasItems(query)));
  await cache.cancelQueries({ predicate }); // an answer that is on its way may be from before the change
  await cache.invalidateQueries({ predicate });
}

export const refreshStories = () => refresh((operation) => /^story\.(tray|list)$/.test(operation));

/** So that not even a glimpse of it shows while it is read again. */
export const forgetUnshown = () =>
  cache.removeQueries({ type: "inactive", predicate: matching((operation) => !isRanked(operation)) });

function editPages(matches: Matcher, edit: (items: unknown[], isFirst: boolean, isLast: boolean) => unknown[]) {
  for (const { queryKey } of cache.getQueryCache().findAll({ predicate: matching(matches) })) {
    const field = queryKey[2];
    if (typeof field !== "string") continue;
    const edited = (page: Fields, at: number, { length }: Fields[]) => ({
      ...page,
      [field]: edit(page[field] as unknown[], at === 0, at === length - 1),
    });
    cache.setQueryData<InfiniteData<Fields>>(queryKey, (data) => data && { ...data, pages: data.pages.map(edited) });
  }
}

export function dropItems<Item>(matches: Matcher, isUnwanted: (item: Item) => unknown) {
  editPages(matches, (items) => items.filter((item) => !isUnwanted(resolve(item) as Item)));
}

/** A list that has it already holds it once. */
export function addItem(matches: Matcher, entity: object, end: "first" | "last") {
  const reference = absorb(entity) as Fields;
  const others = (items: unknown[]) => items.filter((item) => String((item as Fields).$ref) !== String(reference.$ref));
  editPages(matches, (items, isFirst, isLast) => {
    if (end === "first") return isFirst ? [reference, ...others(items)] : others(items);
    return isLast ? [...others(items), reference] : others(items);
  });
}
