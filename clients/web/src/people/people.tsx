import { Hash, UsersRound } from "lucide-preact";
import type { Entities } from "../cache/entities.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { counted } from "../lib/format.ts";
import { useDebounced } from "../lib/hooks.ts";
import { isOffered } from "../lib/offered.ts";
import { useKeptState } from "../lib/router.tsx";
import { Button } from "../ui/buttons.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { Page, Section } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { PersonRow } from "./person.tsx";
import { PeopleFound } from "./picker.tsx";
import { Requests, SentRequests } from "./requests.tsx";

function Suggestion({ user }: { user: Entities["user"] }) {
  const { user_id, follow_status: status } = user;
  const toggle = () => call(status ? "user.unfollow" : "user.follow", { user_id });
  return (
    <PersonRow user={user} detail={`@${user.username} · ${counted(user.followers_count, "follower")}`}>
      <Button needs={status ? "user.unfollow" : "user.follow"} kind={status ? undefined : "primary"} onClick={toggle}>
        {status === "pending" ? "Requested" : status ? "Following" : "Follow"}
      </Button>
    </PersonRow>
  );
}

function Suggestions() {
  const suggested = usePaged("user.suggestions", {}, "users");
  return (
    <Section needs="user.suggestions" title="Suggested for you">
      <PagedList
        paged={suggested}
        empty={
          <Empty
            icon={UsersRound}
            title="No suggestions yet"
            hint={isOffered("user.search") ? "Search for people by name or username." : undefined}
          />
        }
      >
        {(user) => <Suggestion key={user.user_id} user={user} />}
      </PagedList>
    </Section>
  );
}

function Hashtags({ query }: { query: string }) {
  const { items } = usePaged("hashtag.search", { query, limit: 5 }, "hashtags");
  if (!items.length) return null;
  return (
    <Section title="Hashtags">
      {items.map(({ tag, post_count }) => (
        <ScreenLink class="row" key={tag} to={`/tags/${encodeURIComponent(tag)}`}>
          <Hash class="accent" />
          <strong class="grow clip">{tag}</strong>
          <small>{counted(post_count, "post")}</small>
        </ScreenLink>
      ))}
    </Section>
  );
}

export function People() {
  const [text, setText] = useKeptState("people search", "");
  const query = useDebounced(text.trim());
  const sought = [isOffered("user.search") && "people", isOffered("hashtag.search") && "hashtags"].filter(Boolean);
  return (
    <Page title="People">
      {sought.length > 0 && <SearchBox label={`Search ${sought.join(" and ")}`} value={text} onChange={setText} />}
      {query ? (
        <>
          <Hashtags query={query} />
          <Section needs="user.search" title="People">
            <PeopleFound query={query}>{(user) => <PersonRow key={user.user_id} user={user} />}</PeopleFound>
          </Section>
        </>
      ) : (
        <>
          <Requests />
          <SentRequests />
          <Suggestions />
        </>
      )}
    </Page>
  );
}
