import { Images } from "lucide-preact";
import { useState } from "preact/hooks";
import { usePaged } from "../cache/queries.ts";
import { Attachments, isVisual, Thumbnail } from "../media/attachments.tsx";
import { Tabs } from "../ui/buttons.tsx";
import { Dialog } from "../ui/dialogs.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { useLiving } from "./living.ts";

const KINDS = [
  ["image", "Photos"],
  ["video", "Videos"],
  ["audio", "Audio"],
  ["file", "Files"],
] as const;

export function SharedMedia({ chatId }: { chatId: string }) {
  const [type, setType] = useState<(typeof KINDS)[number][0]>("image");
  const messages = usePaged("message.media.list", { chat_id: chatId, type }, "messages");
  const living = useLiving(messages.items);
  const files = living.flatMap(({ attachments }) => attachments.filter((file) => file.type === type));
  return (
    <Dialog title="Shared media">
      <Tabs label="Kind" options={KINDS} value={type} onChange={setType} />
      <div class="photo-grid">
        <PagedList
          paged={{ ...messages, items: [...files.entries()] }}
          empty={<Empty icon={Images} title="Nothing shared yet" />}
        >
          {([index, file]) =>
            isVisual(file) ? (
              <Thumbnail key={type + index} files={files} index={index} owner={{ messages: living }} small />
            ) : (
              <Attachments key={type + index} files={[file]} />
            )
          }
        </PagedList>
      </div>
    </Dialog>
  );
}
