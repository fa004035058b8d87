import type { Story } from "@hubbub/sdk";
import { useState } from "preact/hooks";
import { call } from "../cache/mutations.ts";
import { useFetched } from "../cache/queries.ts";
import { isOffered } from "../lib/offered.ts";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field, Select } from "../ui/forms.tsx";
import { toast } from "../ui/toasts.tsx";

export function AddToHighlight({ story: { story_id } }: { story: Story }) {
  const enabled = isOffered(["highlight.get", "highlight.update"]);
  const highlights = useFetched("highlight.list", { user_id: "me", limit: 50 }, { enabled }).value?.highlights ?? [];
  const [chosenId, setChosenId] = useState("");
  const chosen = highlights.find(({ highlight_id }) => highlight_id === chosenId);
  async function add({ title = "" }: Record<string, string>) {
    if (chosen) {
      // The list is written whole, and a story left out of it may be erased, so it is read at the last moment.
      const { story_ids } = (await call("highlight.get", { highlight_id: chosenId })).highlight;
      await call("highlight.update", { highlight_id: chosenId, story_ids: [...new Set([...story_ids, story_id])] });
    } else await call("highlight.create", { title, story_ids: [story_id] });
    toast("Kept on your profile");
  }
  const options = [
    ["", "A new one"],
    ...highlights.map(({ highlight_id, title }) => [highlight_id, title] as const),
  ] as const;
  return (
    <FormDialog title="Add to a highlight" action="Add" onSubmit={add}>
      <Select<string> label="Highlight" options={options} value={chosenId} onChange={setChosenId} />
      {!chosen && <Field label="Title" name="title" required />}
    </FormDialog>
  );
}
