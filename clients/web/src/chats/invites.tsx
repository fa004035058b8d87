import { Copy, Link, Trash2, UsersRound } from "lucide-preact";
import { call } from "../cache/mutations.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { now } from "../lib/clock.ts";
import { counted, fullTime } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";
import { fullUrl } from "../lib/root.ts";
import { Button } from "../ui/buttons.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Await, Empty, PagedList } from "../ui/states.tsx";
import { copy } from "../ui/toasts.tsx";
import { enter } from "./new-chat.tsx";

export function InviteLinks({ chatId: chat_id }: { chatId: string }) {
  const invites = usePaged("chat.invite.list", { chat_id }, "invites");
  useNow(10_000);
  const linkTo = (code: string) => fullUrl(`/join/${code}`);
  return (
    <Section needs="chat.invite.list" title="Invite links">
      <Button
        needs="chat.invite.create"
        kind="quiet"
        icon={Link}
        onClick={() => call("chat.invite.create", { chat_id })}
      >
        Create a link
      </Button>
      <PagedList
        paged={{ ...invites, items: invites.items.filter(({ expires_at }) => Date.parse(expires_at) > now()) }}
        empty={null}
      >
        {({ invite_id, code, expires_at }) => (
          <div class="row" key={invite_id}>
            <span class="lines grow">
              <span class="clip">{linkTo(code)}</span>
              <small>Until {fullTime(expires_at)}</small>
            </span>
            <Button icon={Copy} label="Copy link" onClick={() => copy(linkTo(code))} />
            <Button
              needs="chat.invite.revoke"
              icon={Trash2}
              label="Revoke link"
              onClick={() => call("chat.invite.revoke", { chat_id, invite_id })}
            />
          </div>
        )}
      </PagedList>
    </Section>
  );
}

export function Invitation({ code }: { code: string }) {
  const invite = useFetched("chat.invite.get", { code });
  return (
    <Page title="Invitation" back="/chats">
      <Await loaded={invite}>
        {({ title, member_count }) => (
          <Empty icon={UsersRound} title={title ?? "A group"} hint={counted(member_count, "member")}>
            <Button
              needs="chat.invite.join"
              kind="primary"
              onClick={() => call("chat.invite.join", { code }).then(enter)}
            >
              Join group
            </Button>
          </Empty>
        )}
      </Await>
    </Page>
  );
}
