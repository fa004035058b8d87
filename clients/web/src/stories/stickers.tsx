import type { Sticker } from "@hubbub/sdk";
import { Check } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { classes } from "../lib/format.ts";
import { attempt } from "../ui/toasts.tsx";

interface Props {
  stickers: Sticker[];
  onVote?: (sticker: number, option: number) => unknown;
  onScroll?: () => void;
}

function Poll({ poll, onVote }: { poll: Sticker; onVote?: (option: number) => unknown }) {
  const total = poll.votes?.reduce((sum, votes) => sum + votes, 0) ?? 0;
  const shareOf = (option: number) => `${Math.round((100 * (poll.votes?.[option] ?? 0)) / (total || 1))}%`;
  return (
    <fieldset class="poll" aria-label={poll.question ?? "Poll"} disabled={!onVote || !!poll.votes}>
      <strong dir="auto">{poll.question}</strong>
      {[...(poll.options ?? []).entries()].map(([option, text]) => (
        <button
          type="button"
          key={option}
          style={{ "--share": shareOf(option) }}
          onClick={() => attempt(() => onVote?.(option))}
        >
          <span class="grow" dir="auto">
            {text}
          </span>
          {poll.my_vote === option && <Check aria-label="Your vote" />}
          {poll.votes && shareOf(option)}
        </button>
      ))}
    </fieldset>
  );
}

/** Those with a position lie at it, and the rest are stacked in the middle. */
export function Stickers({ stickers, onVote, onScroll }: Props) {
  const ref = useRef<HTMLDivElement>(null);
  const [overflows, setOverflows] = useState(false);
  useLayoutEffect(() => setOverflows(!!ref.current && ref.current.scrollHeight > ref.current.clientHeight));
  return (
    <div
      class={classes("stickers", overflows && "long")}
      ref={ref}
      tabIndex={overflows ? 0 : undefined}
      onScroll={onScroll}
    >
      {[...stickers.entries()].map(([index, sticker]) => {
        const { x, y } = sticker;
        const place =
          x != null && y != null
            ? { position: "absolute", left: `${x * 100}%`, top: `${y * 100}%`, translate: `${-x * 100}% ${-y * 100}%` }
            : {};
        return (
          <div key={index} style={place}>
            {sticker.type === "poll" ? (
              <Poll poll={sticker} onVote={onVote && ((option) => onVote(index, option))} />
            ) : (
              <p class="story-text" dir="auto">
                {sticker.text}
              </p>
            )}
          </div>
        );
      })}
    </div>
  );
}
