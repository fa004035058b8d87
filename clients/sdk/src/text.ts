import type { Entity } from "./generated/types.ts";

export interface TextPart {
  readonly text: string;
  /** What it is, if it is not plain text. */
  readonly entity?: Entity;
}

/** A text in pieces, for showing. The server counts code points, where JavaScript's strings count UTF-16 units. */
export function textParts(text: string, entities?: readonly Entity[] | null): TextPart[] {
  if (!entities?.length) return text ? [{ text }] : [];
  const points = [...text];
  const parts: TextPart[] = [];
  let done = 0;
  for (const entity of entities) {
    parts.push({ text: points.slice(done, entity.offset).join("") });
    done = entity.offset + entity.length;
    parts.push({ text: points.slice(entity.offset, done).join(""), entity });
  }
  return [...parts, { text: points.slice(done).join("") }].filter((part) => part.text);
}
