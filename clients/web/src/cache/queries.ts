import { hasCode, type Input, type OperationName, type Result } from "@hubbub/sdk";
import { type InfiniteData, useInfiniteQuery, useQuery } from "@tanstack/preact-query";
import { useCallback, useEffect, useMemo } from "preact/hooks";
import { client, isOnline } from "../account/session.ts";
import { now } from "../lib/clock.ts";
import { useLatest } from "../lib/hooks.ts";
import { isOffered, NOT_OFFERED } from "../lib/offered.ts";
import { isReturn } from "../lib/router.tsx";
import { absorb, cache, resolve, useResolved } from "./entities.ts";
import { hasItems, isRanked } from "./lists.ts";

interface Options {
  enabled?: boolean;
  /** For what no event tells of. */
  refetchInterval?: number;
  gcTime?: number;
  staleTime?: number;
}

export interface Fetched<T> {
  value?: T;
  error?: unknown;
  reload: () => Promise<unknown>;
}

export interface Paged<T> {
  items: T[];
  hasMore: boolean;
  isFirstLoad: boolean;
  error?: unknown;
  loadMore: () => unknown;
}

/** The copy from before must then not be shown. */
const isRefusal = (error: unknown) => hasCode(error, "not_found", "forbidden");

/** An admin sees accounts as their owners do, which must not replace what the other screens show of them. */
const toStore = <T>(operation: string, reply: T) => (operation.startsWith("admin.") ? reply : absorb(reply));

/** For what takes several requests. `operation` and `input` say what it depends on, as in any query's key. */
export function useGathered<T>(operation: string, input: object, gather: () => Promise<T>, options?: Options) {
  const queryFn = async () => toStore(operation, await gather());
  const isClosed = !isOffered(operation as OperationName);
  const query = useQuery({ queryKey: [operation, input], queryFn, ...options, ...(isClosed && { enabled: false }) });
  const { data, refetch } = query;
  const error = isClosed ? NOT_OFFERED : query.error;
  const value = useResolved(isRefusal(error) ? undefined : data);
  return { value, error: error ?? undefined, reload: refetch } satisfies Fetched<T>;
}

export function useFetched<Name extends OperationName>(name: Name, input: Input<Name>, options?: Options) {
  return useGathered<Result<Name>>(name, input, () => client().call(name, input), options);
}

/** Outside a component. It gives the copy from before if the server cannot be reached. */
export async function fetched<Name extends OperationName>(name: Name, input: Input<Name>): Promise<Result<Name>> {
  const queryKey = [name, input];
  const queryFn = async () => absorb(await client().call(name, input));
  try {
    return resolve(await cache.fetchQuery({ queryKey, queryFn }));
  } catch (error) {
    const earlier = !isRefusal(error) && cache.getQueryData<Result<Name>>(queryKey);
    if (earlier) return resolve(earlier);
    throw error;
  }
}

type ListsOf<Page> = { [Key in keyof Page as Page[Key] extends unknown[] ? Key : never]: Page[Key] };
type ItemOf<List> = List extends (infer Item)[] ? Item : never;

function keepFirstPage(queryKey: unknown[]) {
  cache.setQueryData<InfiniteData<unknown>>(
    queryKey,
    (data) => data && { pages: data.pages.slice(0, 1), pageParams: data.pageParams.slice(0, 1) },
  );
}

/** The items under `field` of each page of an operation, as far as they have been asked for. Back keeps them all. */
export function usePaged<Name extends OperationName, Field extends keyof ListsOf<Result<Name>>>(
  name: Name,
  input: Input<Name>,
  field: Field,
  options?: Options,
) {
  type Item = ItemOf<ListsOf<Result<Name>>[Field]>;
  type Page = Result<Name> & { has_more: boolean; next_cursor: string | null } & Record<Field, Item[]>;
  const queryKey = [name, input, field];
  const keepsOrder = useMemo(() => {
    const earlier = cache.getQueryCache().find({ queryKey });
    if (earlier && (isReturn || earlier.isActive())) return isRanked(name) && hasItems(earlier);
    if (isRanked(name) && isOnline.peek()) cache.removeQueries({ queryKey, exact: true });
    else keepFirstPage(queryKey);
    return false;
  }, [JSON.stringify(queryKey)]);
  const isClosed = !isOffered(name);
  const query = useInfiniteQuery({
    queryKey,
    async queryFn({ pageParam }) {
      const askedAt = now();
      return { ...toStore(name, (await client().call(name, { ...input, cursor: pageParam })) as Page), askedAt };
    },
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page.has_more ? (page.next_cursor ?? undefined) : undefined),
    refetchOnMount: !keepsOrder,
    refetchOnWindowFocus: !isRanked(name),
    ...options,
    ...(isClosed && { enabled: false }),
  });
  const { data, isFetching, hasNextPage, isFetchNextPageError, refetch, fetchNextPage } = query;
  const error = isClosed ? NOT_OFFERED : query.error;
  const pages = useResolved(isRefusal(error) ? undefined : data?.pages);
  const items = useMemo(() => pages?.flatMap((page): Item[] => page[field]) ?? [], [pages, field]);
  const reload = useLatest(() => {
    keepFirstPage(queryKey);
    return refetch();
  });
  // A new function after each fetch is what asks for the next page.
  const loadMore = useCallback(async () => {
    if (isFetching) return;
    if (!pages) return void (await refetch());
    // A feed's order lapses after some minutes, and must then be read from its start.
    if (hasCode((await fetchNextPage()).error, "conflict")) await reload.current();
  }, [isFetching, pages?.length, refetch, fetchNextPage, reload]);
  const retry = useLatest(() => isFetchNextPageError && loadMore());
  useEffect(() => client().on("synced", () => void retry.current()), [retry]);
  return {
    items,
    hasMore: hasNextPage,
    isFirstLoad: !pages,
    error: (!pages || isFetchNextPageError ? error : undefined) ?? undefined,
    loadMore,
    reload: () => reload.current(),
    /** When the first page was asked for. */
    askedAt: pages?.[0]?.askedAt,
    firstPage: pages?.[0] as Result<Name> | undefined,
  };
}
