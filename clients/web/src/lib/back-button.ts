/**
 * Lets Back close a dialog. Opening one adds a spare entry, with the same address, to the history. The spare stays when
 * the dialog is closed in another way, because taking it back would race with the next move. Back then passes over it.
 */

/** Before the entry changed. */
let left = { isSpare: false, url: "" };
let underDialogs: (() => void) | undefined;

export function noteEntry() {
  left = { isSpare: !!history.state?.isSpare, url: location.href };
}

export function addSpareEntry() {
  const { state } = history;
  if (!state?.isSpare) {
    history.replaceState({ ...state, hasSpare: true }, "");
    history.pushState({ isFirst: state?.isFirst, isSpare: true }, "");
  }
  noteEntry();
}

/** For something outside the stack of dialogs that covers the screen. Returns a function that ends this. */
export function onBack(handler: () => void): () => void {
  addSpareEntry();
  underDialogs = handler;
  return () => {
    underDialogs = undefined;
  };
}

/** `dismiss` closes the top dialog, and says how many were open and how many are. Call it before the router starts. */
export function handleBack(dismiss: () => { before: number; after: number }) {
  addEventListener("popstate", (event) => {
    const { state } = history;
    if (state?.hasSpare && !left.isSpare)
      history.forward(); // so that Forward passes over it too
    else if (state?.hasSpare) {
      event.stopImmediatePropagation();
      const { before, after } = dismiss();
      const staysOnSpare = after > 0 || (before > 0 && !!underDialogs);
      const passes = !before && !underDialogs;
      // An entry that one stays on may get another successor.
      history.replaceState({ ...state, hasSpare: staysOnSpare || (passes && !state.isFirst) }, "", left.url);
      // Not a new entry: browsers let Back skip pages that add one unasked.
      if (staysOnSpare) history.forward();
      else if (passes) history.back();
      else if (!before) underDialogs?.();
    }
    noteEntry();
  });
}
