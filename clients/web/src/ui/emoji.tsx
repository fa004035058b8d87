import { graphemes } from "../lib/format.ts";
import { useClose } from "./dialogs.tsx";
import { attempt } from "./toasts.tsx";

export const QUICK_EMOJI = graphemes("👍❤️😂😮😢🙏");
export const ALL_EMOJI = graphemes(
  "😀😃😄😁😆😅🤣😂🙂😉😊😇🥰😍🤩😘😋😜🤪🤗🤭🤫🤔🤨😐😏🙄😬😌😴🤒🤯🥳😎🤓😕😮😳🥺😢😭😱😤😡💀🤡👻🤖" +
    "👍👎👏🙌🙏🤝💪👋✌️🤞👌👀❤️🧡💛💚💙💜💔💯🔥✨⭐🎉🎂🎁🏆⚽🎵📷💡📌✅❌❓⏰" +
    "🐶🐱🦊🐻🐼🐸🦉🐝🌱🌻🌈☀️🌙❄️🌊⛰️🍎🍓🥑🍕🍔🍜🍰🍪☕🍺🥂🚲🚗✈️🚀🏠",
);

export function isOnlyEmoji(text: string): boolean {
  if (text.length > 24) return false;
  const parts = graphemes(text.trim());
  return parts.length > 0 && parts.length <= 3 && parts.every((part) => /\p{Emoji_Presentation}|\uFE0F/u.test(part));
}

export function EmojiChoices(props: { emoji: string[]; chosen?: string | null; onPick: (emoji: string) => unknown }) {
  const close = useClose();
  function pick(emoji: string) {
    close();
    setTimeout(() => attempt(() => props.onPick(emoji)));
  }
  return (
    <div class="emoji-choices">
      {props.emoji.map((emoji) => (
        <button type="button" key={emoji} aria-pressed={emoji === props.chosen} onClick={() => pick(emoji)}>
          {emoji}
        </button>
      ))}
    </div>
  );
}
