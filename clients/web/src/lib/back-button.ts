/**
 * Lets Back close a dialog. Opening one adds a spare entry, with the same address, to the history. The spare stays when
 * the dialog is closed in another way, because taking it back would race with the next move. Back then passes over it.
 */

/** Before the entry changed. */
let left = { isSpare: false, url: "" };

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

/** `dismiss` closes the top dialog, and says how many were open and how many are. Call it before the router starts. */
export function handleBack(dismiss: () => { before: number; after: number }) {
  addEventListener("popstate", (event) => {
    if (left.isSpare && history.state?.hasSpare) {
      event.stopImmediatePropagation();
      history.replaceState(history.state, "", left.url);
      const { before, after } = dismiss();
      // Not a new entry: browsers let Back skip pages that add one unasked.
      if (after) history.forward();
      else if (!before) history.back();
    }
    noteEntry();
  });
}
