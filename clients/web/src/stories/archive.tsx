import type { Highlight, Story } from "@hubbub/sdk";
import { Archive, Star } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { rebased } from "../lib/changes.ts";
import { counted, fullTime } from "../lib/format.ts";
import { Picture } from "../media/picture.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen, Dialog, FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Field } from "../ui/forms.tsx";
import { Section } from "../ui/page.tsx";
import { Await, Empty, PagedList } from "../ui/states.tsx";
import { useStories } from "./sources.ts";
import { StoryViewer } from "./viewer.tsx";

const ERASES = "Its expired stories are erased, unless they are archived or in another highlight.";

function Summary({ story: { media, stickers, created_at } }: { story: Story }) {
  const words = stickers.map(({ text, question }) => text ?? question).join(" · ");
  return (
    <>
      <span class="cover">{media && <Picture file={media} size="thumbnail" />}</span>
      <span class="lines grow">
        <span class="clip">{words || (media?.type === "video" ? "Video" : "Photo")}</span>
        <small>{fullTime(created_at)}</small>
      </span>
    </>
  );
}

function EditHighlight({ highlight: { highlight_id, title } }: { highlight: Highlight }) {
  const stories = useStories({ highlight_id });
  const [removedIds, setRemovedIds] = useState<string[]>([]);
  async function save(fields: Record<string, string>) {
    // The list is written whole, so it is read at the last moment.
    const latest = (await call("highlight.get", { highlight_id })).highlight.story_ids;
    const story_ids = removedIds.length ? rebased(removedIds, [], latest) : undefined;
    await call("highlight.update", {
      highlight_id,
      title: fields.title === title ? undefined : fields.title,
      story_ids,
    });
  }
  const keep = (id: string, isKept: boolean) =>
    setRemovedIds(isKept ? removedIds.filter((other) => other !== id) : [...removedIds, id]);
  const isEmptied = !!stories.value?.length && removedIds.length >= stories.value.length;
  const warning = isEmptied
    ? "A highlight needs a story. Delete the highlight instead."
    : removedIds.length > 0 &&
      "An expired story that is taken out is erased, unless it is archived or in another highlight.";
  return (
    <FormDialog
      title="Edit highlight"
      action="Save"
      disabled={isEmptied}
      footer={warning && <small role="status">{warning}</small>}
      onSubmit={save}
    >
      <Field label="Title" name="title" defaultValue={title} required />
      <div class="dialog-list">
        <Await loaded={stories}>
          {(all) =>
            all.map((story) => (
              <label class="row" key={story.story_id}>
                <Summary story={story} />
                <input
                  type="checkbox"
                  checked={!removedIds.includes(story.story_id)}
                  onChange={(event) => keep(story.story_id, event.currentTarget.checked)}
                />
              </label>
            ))
          }
        </Await>
      </div>
    </FormDialog>
  );
}

function HighlightRow({ highlight }: { highlight: Highlight }) {
  const { highlight_id, title, cover, story_ids } = highlight;
  const remove = () =>
    confirmThen(`Delete “${title}”?`, ERASES, "Delete", () => call("highlight.delete", { highlight_id }));
  return (
    <div class="row">
      <span class="cover">{cover && <Picture file={cover} size="thumbnail" />}</span>
      <span class="lines grow">
        <span class="clip">{title}</span>
        <small>{counted(story_ids.length, "story", "stories")}</small>
      </span>
      <span class="row-actions">
        <Button
          needs={["highlight.get", "highlight.update"]}
          label={`Edit ${title}`}
          onClick={() => openDialog(<EditHighlight highlight={highlight} />)}
        >
          Edit
        </Button>
        <Button needs="highlight.delete" label={`Delete ${title}`} onClick={remove}>
          Delete
        </Button>
      </span>
    </div>
  );
}

export function KeptStories() {
  const archive = usePaged("story.archive.list", {}, "stories");
  const highlights = usePaged("highlight.list", { user_id: "me" }, "highlights");
  const watch = ({ story_id }: Story) => openDialog(<StoryViewer sources={[{ story_id }]} />);
  return (
    <Dialog title="Archive and highlights">
      <Section needs="highlight.list" title="Highlights">
        <PagedList
          paged={highlights}
          empty={<Empty icon={Star} title="No highlights" hint="Add a story to one from its menu." />}
        >
          {(highlight) => <HighlightRow key={highlight.highlight_id} highlight={highlight} />}
        </PagedList>
      </Section>
      <Section needs={["story.archive.list", "story.get"]} title="Archive">
        <PagedList
          paged={archive}
          empty={
            <Empty
              icon={Archive}
              title="No archived stories"
              hint="Archive a story from its menu to keep it for yourself."
            />
          }
        >
          {(story) => (
            <button type="button" class="row" key={story.story_id} onClick={() => watch(story)}>
              <Summary story={story} />
            </button>
          )}
        </PagedList>
      </Section>
    </Dialog>
  );
}
