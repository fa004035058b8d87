let read = Date.now;

/** The time by the server's clock, once someone is signed in. A device's own may be wrong. */
export const now = () => read();

export function setClock(clock: () => number) {
  read = clock;
}
