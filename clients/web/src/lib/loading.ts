import type { Input, OperationName, Result } from "@hubbub/sdk";
import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { call, isOnline } from "../account/session.ts";
import { codeOf } from "./errors.ts";
import { useLatest } from "./hooks.ts";
import { isReturn } from "./router.ts";

const REMEMBERED = 40;
const remembered = new Map<string, unknown>();

/** State that starts afresh with each key, or as it was left after Back. Updates for an earlier key are dropped. */
function useKeyedState<T>(key: string, initial: T, isRestored: boolean) {
  const [, redraw] = useState({});
  const start = useLatest(initial);
  return useMemo(() => {
    const cell = {
      state: (isRestored && isReturn && (remembered.get(key) as T)) || start.current,
      request: 0,
      update(change: Partial<T>) {
        cell.state = { ...cell.state, ...change };
        remembered.delete(key);
        remembered.set(key, cell.state);
        for (const oldest of [...remembered.keys()].slice(0, -REMEMBERED)) remembered.delete(oldest);
        redraw({});
      },
    };
    return cell;
  }, [key, start, isRestored]);
}

function useRetryOnReconnect(error: unknown, retry: () => unknown) {
  const failed = useLatest(error ? retry : undefined);
  useEffect(() => isOnline.subscribe((online) => online && failed.current?.()), [failed]);
}

export interface Loaded<T> {
  value?: T;
  error?: unknown;
  set: (value: T) => void;
  reload: () => Promise<void>;
}

export function useLoad<Name extends OperationName>(name: Name, input: Input<Name>): Loaded<Result<Name>> {
  const cell = useKeyedState<{ value?: Result<Name>; error?: unknown }>(name + JSON.stringify(input), {}, true);
  const latest = useLatest(() => call(name, input));
  const reload = useCallback(async () => {
    const request = ++cell.request;
    const outcome = await latest.current().then(
      (value) => ({ value, error: undefined }),
      (error) => ({ error, ...(isOnline.peek() && { value: undefined }) }),
    );
    if (request === cell.request) cell.update(outcome);
  }, [cell, latest]);
  useEffect(() => void reload(), [reload]);
  useRetryOnReconnect(cell.state.error, reload);
  return { ...cell.state, reload, set: (value) => cell.update({ value }) };
}

interface PagedState<T> {
  items: T[];
  cursor?: string | null;
  hasMore: boolean;
  isFirstLoad: boolean;
  error?: unknown;
}

export interface Paged<T> extends PagedState<T> {
  loadMore: () => Promise<void>;
  reload: () => Promise<void>;
  change: (edit: (items: T[]) => T[]) => void;
}

type ListsOf<Page> = { [Key in keyof Page as Page[Key] extends unknown[] ? Key : never]: Page[Key] };
type ItemOf<List> = List extends (infer Item)[] ? Item : never;

/** The items under `field` of each page of an operation, as far as they have been asked for. */
export function usePaged<Name extends OperationName, Field extends keyof ListsOf<Result<Name>>>(
  name: Name,
  input: Input<Name>,
  field: Field,
): Paged<ItemOf<ListsOf<Result<Name>>[Field]>> & { firstPage?: Result<Name> } {
  type Item = ItemOf<ListsOf<Result<Name>>[Field]>;
  type Page = { has_more: boolean; next_cursor: string | null } & Record<Field, Item[]>;
  const cell = useKeyedState<PagedState<Item> & { firstPage?: Result<Name> }>(
    name + JSON.stringify(input),
    {
      items: [],
      hasMore: true,
      isFirstLoad: true,
    },
    field === "posts" || field === "items" /* reading them afresh would lose one's place */,
  );
  const fetchPage = useLatest((cursor?: string | null) => call(name, { ...input, cursor }) as Promise<Page>);
  const load = useCallback(
    async (cursor?: string | null): Promise<void> => {
      const request = ++cell.request;
      try {
        const page = await fetchPage.current(cursor);
        if (request !== cell.request) return;
        if (!cursor) cell.update({ firstPage: page as Result<Name> });
        const items = cursor ? [...cell.state.items, ...page[field]] : page[field];
        cell.update({ items, cursor: page.next_cursor, hasMore: page.has_more, isFirstLoad: false, error: undefined });
      } catch (error) {
        // A feed's order lapses after some minutes, and must then be read from its start.
        if (cursor && codeOf(error) === "conflict") return load();
        if (request === cell.request) cell.update({ error });
      }
    },
    [cell, fetchPage, field],
  );
  const { cursor, error } = cell.state;
  const loadMore = useCallback(() => load(cursor), [load, cursor]);
  useEffect(() => {
    if (cell.state.isFirstLoad) void load();
  }, [cell, load]);
  useRetryOnReconnect(error, loadMore);
  return {
    ...cell.state,
    loadMore,
    reload: () => load(),
    change: (edit) => cell.update({ items: edit(cell.state.items) }),
  };
}
