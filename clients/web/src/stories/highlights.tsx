import { Archive } from "lucide-preact";
import { useFetched } from "../cache/queries.ts";
import { isAnyOffered, isOffered } from "../lib/offered.ts";
import { Picture } from "../media/picture.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { KeptStories } from "./archive.tsx";
import type { StorySource } from "./sources.ts";
import { Circle } from "./tray.tsx";
import { StoryViewer } from "./viewer.tsx";

/** A profile's live stories and highlights. */
export function ProfileStories({ userId: user_id, isMine }: { userId: string; isMine: boolean }) {
  const current = useFetched("story.list", { user_id });
  const kept = useFetched("highlight.list", { user_id, limit: 50 }, { enabled: isOffered("highlight.get") });
  const [stories, highlights] = [current.value?.stories ?? [], kept.value?.highlights ?? []];
  const cover = stories.at(-1)?.media;
  const watch = (source: StorySource) => openDialog(<StoryViewer sources={[source]} />);
  const hasArchive = isMine && isAnyOffered(["story.archive.list", "highlight.list"]);
  if (!hasArchive && !cover && !highlights.length) return null;
  return (
    <section class="card circles" aria-label="Stories">
      {cover && (
        <Circle
          label="Today’s stories"
          name="Today"
          isNew={!isMine && stories.some((story) => !story.has_viewed)}
          onClick={() => watch({ user_id })}
        >
          <Picture file={cover} size="thumbnail" />
        </Circle>
      )}
      {highlights.map((highlight) => (
        <Circle
          key={highlight.highlight_id}
          label={highlight.title}
          name={highlight.title}
          onClick={() => watch({ highlight_id: highlight.highlight_id })}
        >
          {highlight.cover && <Picture file={highlight.cover} size="thumbnail" />}
        </Circle>
      ))}
      {hasArchive && (
        <Circle label="Archive and highlights" name="Archive" onClick={() => openDialog(<KeptStories />)}>
          <Archive />
        </Circle>
      )}
    </section>
  );
}
