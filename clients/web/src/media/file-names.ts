import type { Attachment } from "@hubbub/sdk";

export const VOICE_NOTE = "Voice note";

/** The name that its sender gave it. Pictures and videos have lost theirs, and a recording never had one. */
export const givenName = ({ file_name }: Attachment) => (file_name?.startsWith(`${VOICE_NOTE}.`) ? null : file_name);

/** With the ending of the converted file, which is what is downloaded. */
export function downloadName(file: Attachment, sentAt: string | undefined): string {
  if (file.type === "file") return file.file_name ?? "File";
  const kind = { image: "Photo", video: "Video", audio: VOICE_NOTE }[file.type];
  const day = sentAt && new Date(sentAt).toLocaleDateString("sv"); // as 2027-01-31
  const stem = givenName(file)?.replace(/\.\w+$/, "") ?? [kind, day, file.media_id.slice(-4)].filter(Boolean).join(" ");
  return stem + (file.url.match(/\.\w+(?=$|\?)/)?.[0] ?? "");
}
