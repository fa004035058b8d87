import { asWords, counted } from "../lib/format.ts";

const MOST_FIELDS = 8;
const MOST_CHARACTERS = 200;

function brief(value: unknown): string {
  const characters = [...(typeof value === "string" ? value : JSON.stringify(value))];
  return characters.slice(0, MOST_CHARACTERS).join("") + (characters.length > MOST_CHARACTERS ? "…" : "");
}

/** Another app's `custom`, for something that has nothing else to show. Its meaning is not known, so it is plain text. */
export function CustomData({ custom }: { custom: Record<string, unknown> }) {
  const fields = Object.entries(custom);
  return (
    <>
      <dl class="custom-data">
        {fields.slice(0, MOST_FIELDS).map(([name, value]) => (
          <div key={name}>
            <dt dir="auto">{brief(asWords(name))}</dt>
            <dd dir="auto">{brief(value)}</dd>
          </div>
        ))}
      </dl>
      {fields.length > MOST_FIELDS && <em>and {counted(fields.length - MOST_FIELDS, "more field")}</em>}
    </>
  );
}
