import type { User } from "@hubbub/sdk";
import type { ComponentChildren } from "preact";
import { call } from "../cache/mutations.ts";
import { type Paged, usePaged } from "../cache/queries.ts";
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
      <Button needs={REQUESTS[kind].accept} kind="primary" onClick={() => call(REQUESTS[kind].accept, { user_id })}>
        {REQUESTS[kind].yes}
      </Button>
      <Button needs={`${kind}.reject`} onClick={() => call(`${kind}.reject`, { user_id })}>
        Decline
      </Button>
    </>
  );
}

interface ListProps {
  title: string;
  paged: Paged<User>;
  actions: (user: User) => ComponentChildren;
}

function RequestList({ title, paged, actions }: ListProps) {
  if (!paged.items.length) return null;
  return (
    <Section title={title}>
      <PagedList paged={paged} empty={null}>
        {(user) => (
          <PersonRow key={user.user_id} user={user}>
            {actions(user)}
          </PersonRow>
        )}
      </PagedList>
    </Section>
  );
}

function Waiting({ kind }: { kind: Kind }) {
  const waiting = usePaged(`${kind}.list`, {}, "users");
  const answers = (user: User) => <RequestAnswers kind={kind} user={user} />;
  return <RequestList title={REQUESTS[kind].title} paged={waiting} actions={answers} />;
}

export function SentRequests() {
  const sent = usePaged("friend_request.list", { direction: "outgoing" }, "users");
  const cancel = ({ user_id }: User) => (
    <Button needs="friend_request.cancel" onClick={() => call("friend_request.cancel", { user_id })}>
      Cancel
    </Button>
  );
  return <RequestList title="Sent friend requests" paged={sent} actions={cancel} />;
}

export const Requests = () => (
  <>
    <Waiting kind="follow_request" />
    <Waiting kind="friend_request" />
  </>
);
