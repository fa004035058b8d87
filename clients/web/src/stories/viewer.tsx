import type { Story } from "@hubbub/sdk";
import { X } from "lucide-preact";
import type { RefObject } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { refreshStories } from "../cache/lists.ts";
import { useLatest } from "../lib/hooks.ts";
import { Button } from "../ui/buttons.tsx";
import { Modal, useClose } from "../ui/dialogs.tsx";
import { Failure, Spinner } from "../ui/states.tsx";
import { Slide } from "./slide.tsx";
import { type StorySource, useStories } from "./sources.ts";

type Move = (step: number) => void;

const firstUnseen = (stories: Story[]) => stories.find(({ has_viewed }) => !has_viewed) ?? stories[0];

/** `onLeave` is called for a move past either end. `moving` is given the way to move. */
function Slides({ source, onLeave, moving }: { source: StorySource; onLeave: Move; moving: RefObject<Move | null> }) {
  const { value: stories, error, reload } = useStories(source);
  const [chosenId, setChosenId] = useState<string>();
  const firstId = useRef<string | undefined>(undefined);
  firstId.current ??= stories && firstUnseen(stories)?.story_id;
  const index = stories?.findIndex(({ story_id }) => story_id === (chosenId ?? firstId.current)) ?? -1;
  const story = stories?.[index];
  const move: Move = (step) => (stories?.[index + step] ? setChosenId(stories[index + step]?.story_id) : onLeave(step));
  moving.current = move;
  // It has been deleted or has ended, or there was none.
  const isOver = !story && (!!stories || !!firstId.current);
  const leave = useLatest(onLeave);
  useEffect(() => void (isOver && leave.current(1)), [isOver, leave]);
  if (story) return <Slide key={story.story_id} story={story} position={index} count={stories.length} onMove={move} />;
  return error && !isOver ? <Failure error={error} retry={reload} /> : <Spinner />;
}

export function StoryViewer({ sources, first = 0 }: { sources: StorySource[]; first?: number }) {
  const close = useClose();
  const [at, setAt] = useState(first);
  const moving = useRef<Move>(null);
  const source = sources[at];
  const leave: Move = (step) => (at + step < sources.length ? setAt(Math.max(0, at + step)) : close());
  useEffect(() => () => void refreshStories(), []);
  function onKeyDown({ key, target }: KeyboardEvent) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step && !(target instanceof HTMLTextAreaElement)) moving.current?.(step);
  }
  return (
    <Modal label="Story" class="stage story-viewer" onKeyDown={onKeyDown}>
      <div class="story">
        <Button class="close" icon={X} label="Close" onClick={close} />
        {source && <Slides key={at} source={source} onLeave={leave} moving={moving} />}
      </div>
    </Modal>
  );
}
