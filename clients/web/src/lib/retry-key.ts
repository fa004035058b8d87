import { useMemo } from "preact/hooks";
import { randomKey } from "./format.ts";

/** An idempotency key that stays the same while the input does, so that pressing again never creates twice. */
export function useRetryKey() {
  return useMemo(() => {
    const keys = new Map<string, string>();
    return {
      renew: () => keys.clear(),
      of(input: unknown): string {
        const text = JSON.stringify(input);
        const key = keys.get(text) ?? randomKey();
        keys.set(text, key);
        return key;
      },
    };
  }, []);
}
