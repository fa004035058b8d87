import type { User } from "@hubbub/sdk";
import { call, useEvent } from "../account/session.ts";
import { usePaged } from "../lib/loading.ts";
import { Button } from "../ui/buttons.tsx";
import { Section } from "../ui/page.tsx";
import { PagedList } from "../ui/states.tsx";
import { PersonRow } from "./person.tsx";

export const REQUESTS = {
  follow_request: { title: "Follow requests", yes: "Approve", accept: "follow_request.approve" },
  friend_request: { title: "Friend requests", yes: "Accept", accept: "friend_request.accept" },
} as const;
type Kind = keyof typeof REQUESTS;

export function RequestAnswers({ kind, user, onAnswered }: { kind: Kind; user: User; onAnswered: () => unknown }) {
  const { user_id } = user;
  return (
    <>
      <Button kind="primary" onClick={() => call(REQUESTS[kind].accept, { user_id }).then(onAnswered)}>
        {REQUESTS[kind].yes}
      </Button>
      <Button onClick={() => call(`${kind}.reject`, { user_id }).then(onAnswered)}>Decline</Button>
    </>
  );
}

function Waiting({ kind }: { kind: Kind }) {
  const waiting = usePaged(`${kind}.list`, {}, "users");
  useEvent("notification", ({ notification_type }) => notification_type === kind && waiting.reload());
  if (!waiting.items.length) return null;
  return (
    <Section title={REQUESTS[kind].title}>
      <PagedList paged={waiting} empty={null}>
        {(user) => (
          <PersonRow key={user.user_id} user={user}>
            <RequestAnswers
              kind={kind}
              user={user}
              onAnswered={() => waiting.change((users) => users.filter((other) => other !== user))}
            />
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
