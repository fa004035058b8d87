import type { User } from "@hubbub/sdk";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { Button } from "../ui/buttons.tsx";
import { Section } from "../ui/page.tsx";
import { PagedList } from "../ui/states.tsx";
import { PersonRow } from "./person.tsx";

export const REQUESTS = {
  follow_request: { title: "Follow requests", yes: "Approve", accept: "follow_request.approve" },
  friend_request: { title: "Friend requests", yes: "Accept", accept: "friend_request.accept" },
} as const;
type Kind = keyof typeof REQUESTS;

export function RequestAnswers({ kind, user }: { kind: Kind; user: User }) {
  const { user_id } = user;
  return (
    <>
      <Button kind="primary" onClick={() => call(REQUESTS[kind].accept, { user_id })}>
        {REQUESTS[kind].yes}
      </Button>
      <Button onClick={() => call(`${kind}.reject`, { user_id })}>Decline</Button>
    </>
  );
}

function Waiting({ kind }: { kind: Kind }) {
  const waiting = usePaged(`${kind}.list`, {}, "users");
  if (!waiting.items.length) return null;
  return (
    <Section title={REQUESTS[kind].title}>
      <PagedList paged={waiting} empty={null}>
        {(user) => (
          <PersonRow key={user.user_id} user={user}>
            <RequestAnswers kind={kind} user={user} />
          </PersonRow>
        )}
      </PagedList>
    </Section>
  );
}

export function SentRequests() {
  const sent = usePaged("friend_request.list", { direction: "outgoing" }, "users");
  if (!sent.items.length) return null;
  return (
    <Section title="Sent friend requests">
      <PagedList paged={sent} empty={null}>
        {(user) => (
          <PersonRow key={user.user_id} user={user}>
            <Button onClick={() => call("friend_request.cancel", { user_id: user.user_id })}>Cancel</Button>
          </PersonRow>
        )}
      </PagedList>
    </Section>
  );
}

export const Requests = () => (
  <>
    <Waiting kind="follow_request" />
    <Waiting kind="friend_request" />
  </>
);
