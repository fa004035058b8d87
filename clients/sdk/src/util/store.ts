import { Emitter, type Unsubscribe } from "./emitter.ts";

/** Holds an immutable snapshot. Listeners are told in a microtask, so they never see a change half made. */
export class Store<State extends object> {
  readonly #changes = new Emitter<{ change: undefined }>();
  #state: State;
  #announced = true;

  constructor(initial: State) {
    this.#state = initial;
  }

  get state(): State {
    return this.#state;
  }

  subscribe(listener: () => void): Unsubscribe {
    return this.#changes.on("change", listener);
  }

  update(changes: Partial<State>): void {
    const next = patched(this.#state, changes);
    if (next === this.#state) return;
    this.#state = next;
    if (!this.#announced) return;
    this.#announced = false;
    queueMicrotask(() => {
      this.#announced = true;
      this.#changes.emit("change", undefined);
    });
  }
}

/** The same object if no field differs. */
export function patched<T extends object>(object: T, changes: Partial<T>): T {
  const names = Object.keys(changes) as (keyof T)[];
  return names.every((name) => object[name] === changes[name]) ? object : { ...object, ...changes };
}

/** A copy with the key set, or removed for `undefined`; the same map if that changes nothing. */
export function withKey<Key, Value>(map: ReadonlyMap<Key, Value>, key: Key, value: Value | undefined) {
  if (map.get(key) === value) return map;
  const copy = new Map(map);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy as ReadonlyMap<Key, Value>;
}
