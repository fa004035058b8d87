import type { Story } from "@hubbub/sdk";
import { X } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { client } from "../account/session.ts";
import { useLatest } from "../lib/hooks.ts";
import { Button } from "../ui/buttons.tsx";
import { Modal, useClose } from "../ui/dialogs.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { Slide } from "./slide.tsx";

/** One person's stories, or one highlight's. */
export type StorySource = () => Promise<Story[]>;

export const liveStoriesOf =
  (user_id: string): StorySource =>
  async () => {
    const stories = [];
    for await (const page of client().pages("story.list", { user_id })) stories.push(...page.stories);
    return stories;
  };

export function StoryViewer({
  sources,
  first = 0,
  onClosed,
}: {
  sources: StorySource[];
  first?: number;
  onClosed?: () => unknown;
}) {
  const close = useClose();
  const [place, setPlace] = useState({ source: first });
  const [stories, setStories] = useState<Story[]>([]);
  const [index, setIndex] = useState(0);
  const [error, setError] = useState<unknown>();
  const story = stories[index];

  function goTo(source: number) {
    if (source >= sources.length) return close();
    setStories([]);
    setError(undefined);
    setPlace({ source });
  }
  function move(step: number) {
    if (stories[index + step]) setIndex(index + step);
    else if (place.source + step >= 0) goTo(place.source + step);
  }
  const latest = useLatest({ goTo, onClosed });
  useEffect(() => {
    let isWanted = true;
    function show(found: Story[]) {
      const ready = found.filter(({ media }) => media);
      if (!isWanted) return;
      if (!ready.length) return latest.current.goTo(place.source + 1);
      setStories(ready);
      setIndex(
        Math.max(
          0,
          ready.findIndex(({ has_viewed }) => !has_viewed),
        ),
      );
    }
    sources[place.source]?.().then(show, (failure) => isWanted && setError(failure));
    return () => {
      isWanted = false;
    };
  }, [sources, place, latest]);
  useEffect(() => () => void latest.current.onClosed?.(), [latest]);

  function onKeyDown({ key, target }: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step && !(target instanceof HTMLTextAreaElement)) move(step);
  }
  const keep = (changed: Story) =>
    setStories((all) => all.map((other) => (other.story_id === changed.story_id ? changed : other)));
  return (
    <Modal label="Story" class="stage story-viewer" onKeyDown={onKeyDown}>
      <div class="story">
        <Button class="close" icon={X} label="Close" onClick={close} />
        {story ? (
          <Slide
            key={story.story_id}
            story={story}
            position={index}
            count={stories.length}
            onMove={move}
            onChange={keep}
            onDeleted={close}
          />
        ) : error ? (
          <Failure error={error} retry={() => goTo(place.source)} />
        ) : (
          <Spinner />
        )}
      </div>
    </Modal>
  );
}
