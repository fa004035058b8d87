import type { Attachment, Sticker } from "@hubbub/sdk";
import { ChartBar, ImagePlus, Palette } from "lucide-preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { client } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { useRetryKey } from "../lib/retry-key.ts";
import { Picture } from "../media/picture.tsx";
import { FileButton, PICTURES_AND_VIDEOS, UploadTray } from "../media/upload-tray.tsx";
import { Uploads } from "../media/uploads.ts";
import { AUDIENCE_OPTIONS, type Audience } from "../posts/audiences.ts";
import { Button } from "../ui/buttons.tsx";
import { FormDialog } from "../ui/dialogs.tsx";
import { Field, GrowingText, Select } from "../ui/forms.tsx";
import { useKeptText } from "../ui/kept-text.ts";
import { Stickers } from "./stickers.tsx";

const MOST_OPTIONS = 6;
const backdropColors = (hue: number) => [`hsl(${hue} 80% 62%)`, `hsl(${hue + 60} 70% 42%)`];

/** Every story has a picture, so one of words alone gets a plain one. */
async function uploadBackdrop(hue: number): Promise<Attachment> {
  const canvas = new OffscreenCanvas(540, 960);
  const pen = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  const wash = pen.createLinearGradient(0, 0, 0, canvas.height);
  for (const [stop, color] of backdropColors(hue).entries()) wash.addColorStop(stop, color);
  pen.fillStyle = wash;
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return (await client().upload(await canvas.convertToBlob(), { fileName: "story.png" })).attachment;
}

interface Poll {
  question: string;
  options: string[];
}

function PollFields({ poll, onChange }: { poll: Poll; onChange: (poll: Poll) => void }) {
  const count = Math.min(MOST_OPTIONS, Math.max(2, poll.options.findLastIndex(Boolean) + 2));
  return (
    <>
      <Field
        label="Question"
        required
        value={poll.question}
        onInput={(event) => onChange({ ...poll, question: event.currentTarget.value })}
      />
      {[...poll.options.slice(0, count).entries()].map(([at, option]) => (
        <Field
          key={at}
          label={`Option ${at + 1}`}
          required={at < 2}
          value={option}
          onInput={(event) => onChange({ ...poll, options: poll.options.with(at, event.currentTarget.value) })}
        />
      ))}
    </>
  );
}

export function StoryComposer() {
  const [text, setText] = useKeptText("new story");
  const [poll, setPoll] = useState<Poll>();
  const [hue, setHue] = useState(250);
  const [visibility, setVisibility] = useState<Audience>("public");
  const uploads = useMemo(() => new Uploads(1), []);
  const backdrops = useMemo(() => new Map<number, Attachment>(), []);
  const retryKey = useRetryKey();
  useEffect(() => () => uploads.clear(), [uploads]);
  const files = uploads.completed();
  const file = files?.[0];
  const stickers = [
    ...(text.trim() ? [{ type: "text" as const, text }] : []),
    ...(poll
      ? [{ type: "poll" as const, question: poll.question, options: poll.options.filter((option) => option.trim()) }]
      : []),
  ] satisfies Sticker[];

  async function share() {
    const media = file ?? backdrops.get(hue) ?? (await uploadBackdrop(hue));
    if (!file) backdrops.set(hue, media);
    const input = { media_id: media.media_id, visibility, stickers };
    await call("story.create", { ...input, idempotency_key: retryKey.of(input) });
  }
  function choose(chosen: File[]) {
    uploads.clear();
    uploads.add(chosen);
  }
  const togglePoll = () => setPoll(poll ? undefined : { question: "", options: Array(MOST_OPTIONS).fill("") });
  return (
    <FormDialog
      title="New story"
      action="Share"
      disabled={!files || (!file && !stickers.length)}
      hasWork={uploads.items.value.length > 0 || !!text || undefined}
      footer={<Select label="Audience" options={AUDIENCE_OPTIONS} value={visibility} onChange={setVisibility} />}
      onSubmit={share}
    >
      <div class="story-draft">
        <div class="story-canvas" inert style={{ background: `linear-gradient(${backdropColors(hue).join()})` }}>
          {file && <Picture key={file.media_id} file={file} />}
          <Stickers stickers={stickers} />
        </div>
        <div class="form">
          <FileButton
            icon={ImagePlus}
            label="Photo or video"
            showsLabel
            accept={PICTURES_AND_VIDEOS}
            onFiles={choose}
          />
          {!uploads.items.value.length && (
            <Button icon={Palette} onClick={() => setHue((hue + 47) % 360)}>
              Colour
            </Button>
          )}
          <Button icon={ChartBar} onClick={togglePoll}>
            {poll ? "Remove poll" : "Add a poll"}
          </Button>
          <UploadTray uploads={uploads} />
        </div>
      </div>
      <GrowingText label="Say something" value={text} onChange={setText} />
      {poll && <PollFields poll={poll} onChange={setPoll} />}
    </FormDialog>
  );
}
