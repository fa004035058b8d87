import { type Draft, draftOf, type FileRef, HubbubError } from "@hubbub/sdk";
import { client, live } from "../account/session.ts";
import { Tray } from "../media/upload-tray.tsx";
import { withinLimit } from "../media/uploads.ts";

export const draftIn = (chatId: string): Draft => draftOf({ drafts: live("drafts"), chats: live("chats") }, chatId);

export function attach(chatId: string, files: File[]) {
  const { drafts, state } = client();
  drafts.attach(chatId, withinLimit(files, draftOf(state, chatId).files.length));
}

/** The files of a draft or of an unsent message. */
export function LocalFiles({ files, onRemove }: { files: readonly FileRef[]; onRemove?: (fileId: string) => void }) {
  const tiles = files.map(({ file_id: id, name, type }) => {
    const { error, ...local } = live("files").get(id) ?? {
      file: new File([], name, { type }),
      sent: null,
      error: null,
    };
    return { id, ...local, error: error && !new HubbubError(error).transient && onRemove && new HubbubError(error) };
  });
  return <Tray tiles={tiles} onRemove={onRemove} />;
}
