import type { Highlight, Story } from "@hubbub/sdk";
import { Archive, Star } from "lucide-preact";
import { call, client } from "../account/session.ts";
import { useLoad, usePaged } from "../lib/loading.ts";
import { Picture } from "../media/picture.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen, Dialog, openDialog } from "../ui/dialogs.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { Circle } from "./tray.tsx";
import { liveStoriesOf, type StorySource, StoryViewer } from "./viewer.tsx";

async function storiesIn({ highlight_id }: Highlight): Promise<Story[]> {
  const stories = [];
  for await (const page of client().pages("highlight.get", { highlight_id })) stories.push(...page.stories);
  return stories;
}

function Kept({ onChanged }: { onChanged: () => unknown }) {
  const archive = usePaged("story.archive.list", {}, "stories");
  const highlights = usePaged("highlight.list", { user_id: "me" }, "highlights");
  const changed = () => Promise.all([archive.reload(), highlights.reload(), onChanged()]);
  const remove = ({ highlight_id, title }: Highlight) =>
    confirmThen(`Delete “${title}”?`, "Its expired stories are erased, unless they are archived.", "Delete", () =>
      call("highlight.delete", { highlight_id }).then(changed),
    );
  return (
    <Dialog title="Archive and highlights">
      {highlights.items.map((highlight) => (
        <div class="line" key={highlight.highlight_id}>
          <Star class="soft" />
          <span class="grow clip">{highlight.title}</span>
          <Button onClick={() => remove(highlight)}>Delete</Button>
        </div>
      ))}
      <div class="photo-grid">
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
            <button
              type="button"
              class="thumbnail"
              key={story.story_id}
              onClick={() => openDialog(<StoryViewer sources={[async () => [story]]} onClosed={changed} />)}
            >
              {story.media && <Picture file={story.media} size="thumbnail" />}
            </button>
          )}
        </PagedList>
      </div>
    </Dialog>
  );
}

/** A profile's live stories and highlights. */
export function ProfileStories({ userId: user_id, isMine }: { userId: string; isMine: boolean }) {
  const current = useLoad("story.list", { user_id });
  const kept = useLoad("highlight.list", { user_id, limit: 50 });
  const [stories, highlights] = [current.value?.stories ?? [], kept.value?.highlights ?? []];
  const cover = stories.at(-1)?.media;
  const reload = () => Promise.all([current.reload(), kept.reload()]);
  const watch = (source: StorySource) => openDialog(<StoryViewer sources={[source]} onClosed={reload} />);
  if (!isMine && !cover && !highlights.length) return null;
  return (
    <section class="card circles" aria-label="Stories">
      {cover && (
        <Circle
          label="Today’s stories"
          name="Today"
          isNew={!isMine && stories.some((story) => !story.has_viewed)}
          onClick={() => watch(liveStoriesOf(user_id))}
        >
          <Picture file={cover} size="thumbnail" />
        </Circle>
      )}
      {highlights.map((highlight) => (
        <Circle
          key={highlight.highlight_id}
          label={highlight.title}
          name={highlight.title}
          onClick={() => watch(() => storiesIn(highlight))}
        >
          {highlight.cover && <Picture file={highlight.cover} size="thumbnail" />}
        </Circle>
      ))}
      {isMine && (
        <Circle label="Archive and highlights" name="Archive" onClick={() => openDialog(<Kept onChanged={reload} />)}>
          <Archive />
        </Circle>
      )}
    </section>
  );
}
