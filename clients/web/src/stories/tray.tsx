import type { UserCard } from "@hubbub/sdk";
import { Plus } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { me } from "../account/session.ts";
import { useFetched } from "../cache/queries.ts";
import { classes } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { TO_UPLOAD } from "../media/needs.ts";
import { UserAvatar } from "../ui/avatar.tsx";
import { openDialog } from "../ui/dialogs.tsx";
import { StoryComposer } from "./composer.tsx";
import { StoryViewer } from "./viewer.tsx";

interface CircleProps {
  label: string;
  name: string;
  isNew?: boolean;
  onClick: () => void;
  children: ComponentChildren;
}

export function Circle({ label, name, isNew, onClick, children }: CircleProps) {
  return (
    <button type="button" class={classes("circle", isNew && "new")} aria-label={label} onClick={onClick}>
      <span class="ring">{children}</span>
      <span class="clip">{name}</span>
    </button>
  );
}

export function StoryTray() {
  const { value } = useFetched("story.tray", {});
  const mayWatch = isOffered(["story.tray", "story.list"]);
  const mayAdd = isOffered(["story.create", ...TO_UPLOAD]);
  const others = (mayWatch && value?.tray) || [];
  if (!mayWatch && !mayAdd) return null;
  const watch = (users: UserCard[], first: number) =>
    openDialog(<StoryViewer sources={users.map(({ user_id }) => ({ user_id }))} first={first} />);
  return (
    <section class="card circles" aria-label="Stories">
      {mayAdd && (
        <Circle label="Add a story" name="Add" onClick={() => openDialog(<StoryComposer />)}>
          <Plus />
        </Circle>
      )}
      {mayWatch && !!value?.own_story.story_count && (
        <Circle label="Your story" name="Your story" onClick={() => watch([me()], 0)}>
          <UserAvatar user={me()} size={56} />
        </Circle>
      )}
      {others.map(({ user, has_unseen }, index) => (
        <Circle
          key={user.user_id}
          label={`${has_unseen ? "New story" : "Story"} by ${user.display_name}`}
          name={user.display_name.split(" ")[0] ?? ""}
          isNew={has_unseen}
          onClick={() =>
            watch(
              others.map((item) => item.user),
              index,
            )
          }
        >
          <UserAvatar user={user} size={56} />
        </Circle>
      ))}
      {mayWatch && value && !others.length && <small>Stories from the people you follow appear here for a day.</small>}
    </section>
  );
}
