import { useEffect, useState } from "preact/hooks";
import { me } from "../account/session.ts";
import { keepText, keptText } from "../lib/unsaved.ts";

/** A dialog's text. Closing the dialog forgets it, but if the page ends first, the next such dialog starts with it. */
export function useKeptText(key: string, initial = ""): [string, (text: string) => void] {
  const { user_id } = me();
  const [text, setText] = useState(() => keptText(user_id, key) ?? initial);
  useEffect(() => keepText(user_id, key, text === initial ? undefined : text), [user_id, key, text, initial]);
  useEffect(() => () => keepText(user_id, key, undefined), [user_id, key]);
  return [text, setText];
}
