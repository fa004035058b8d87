import type { User } from "@hubbub/sdk";
import { Lock, MapPin, Newspaper, Pencil, Settings, UsersRound } from "lucide-preact";
import { me } from "../account/session.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { codeOf } from "../lib/errors.ts";
import { compact } from "../lib/format.ts";
import { isOffered, offeredTabs } from "../lib/offered.ts";
import { rooted } from "../lib/root.ts";
import { useKeptState } from "../lib/router.tsx";
import { PostList } from "../posts/post-list.tsx";
import { EditProfile } from "../settings/edit-profile.tsx";
import { ProfileStories } from "../stories/highlights.tsx";
import { hueOf, UserAvatar } from "../ui/avatar.tsx";
import { Button, Tabs } from "../ui/buttons.tsx";
import { Dialog, openDialog } from "../ui/dialogs.tsx";
import { Page } from "../ui/page.tsx";
import { RichText } from "../ui/rich-text.tsx";
import { Await, Empty, PagedList } from "../ui/states.tsx";
import { Name, PersonRow } from "./person.tsx";
import { RelationshipActions } from "./relationship.tsx";

const LISTS = { follower: "Followers", following: "Following", friend: "Friends" };
const OWN_POSTS = [
  ["post.list", "Posts"],
  ["post.saved.list", "Saved"],
  ["post.shared.list", "Shared"],
  ["post.deleted.list", "Recently deleted"],
] as const;

function Connections({ user, list }: { user: User; list: keyof typeof LISTS }) {
  const people = usePaged(`${list}.list`, { user_id: user.user_id }, "users");
  return (
    <Dialog title={LISTS[list]}>
      <div class="dialog-list">
        <PagedList paged={people} empty={<Empty icon={UsersRound} title="Nobody yet" />}>
          {(person) => <PersonRow key={person.user_id} user={person} />}
        </PagedList>
      </div>
    </Dialog>
  );
}

function Counts({ user }: { user: User }) {
  const counts = [
    ["follower", user.followers_count],
    ["following", user.following_count],
    ["friend", user.friends_count],
  ] as const;
  return (
    <div class="counts">
      {counts.map(([list, count]) => {
        const words = (
          <>
            <strong>{compact(count)}</strong> {count === 1 ? list : LISTS[list].toLowerCase()}
          </>
        );
        if (!isOffered(`${list}.list`)) return <span key={list}>{words}</span>;
        return (
          <button type="button" key={list} onClick={() => openDialog(<Connections user={user} list={list} />)}>
            {words}
          </button>
        );
      })}
      <span>
        <strong>{compact(user.posts_count)}</strong> {user.posts_count === 1 ? "post" : "posts"}
      </span>
    </div>
  );
}

function Posts({ user, isMine }: { user: User; isMine: boolean }) {
  const [chosen, setList] = useKeptState<(typeof OWN_POSTS)[number][0]>(`posts of ${user.user_id}`, "post.list");
  const [tabs, list] = offeredTabs(isMine ? OWN_POSTS : OWN_POSTS.slice(0, 1), chosen);
  const posts = usePaged(list, list === "post.list" ? { user_id: user.user_id } : {}, "posts");
  if (!tabs.length) return null;
  if (codeOf(posts.error) === "forbidden") {
    const hint =
      user.visibility === "private" ? "Only approved followers see its posts." : "Only friends see its posts.";
    return <Empty icon={Lock} title="This account is private" hint={hint} />;
  }
  return (
    <>
      {isMine && <Tabs label="Which posts" options={tabs} value={list} onChange={setList} />}
      <PostList posts={posts} empty={<Empty icon={Newspaper} title="No posts here" />} />
    </>
  );
}

function Details({ user }: { user: User }) {
  const isMine = user.user_id === me().user_id;
  const tie = useFetched("user.relationship", { user_id: user.user_id });
  return (
    <>
      <section class="card profile" style={{ "--hue": hueOf(user.user_id) }}>
        <UserAvatar user={user} size={92} />
        <div class="lines">
          <h2>
            <Name user={user} />
          </h2>
          <span class="line soft">
            @{user.username}
            {user.is_private && <Lock aria-label="Private account" />}
            {user.city && (
              <>
                <MapPin />
                <bdi class="clip">{user.city}</bdi>
              </>
            )}
          </span>
        </div>
        {user.bio && <RichText text={user.bio} entities={user.bio_entities} />}
        <Counts user={user} />
        {isMine ? (
          <div class="line">
            <Button needs="user.update" icon={Pencil} onClick={() => openDialog(<EditProfile />)}>
              Edit profile
            </Button>
            <a class="button" href={rooted("/settings")}>
              <Settings />
              Settings
            </a>
          </div>
        ) : (
          tie.value && <RelationshipActions user={user} tie={tie.value} />
        )}
      </section>
      <ProfileStories userId={user.user_id} isMine={isMine} />
      <Posts user={user} isMine={isMine} />
    </>
  );
}

/** `who` is an id, `me`, or a username after an @. */
export function Profile({ who }: { who: string }) {
  const isByName = who.startsWith("@");
  const found = useFetched(isByName ? "user.lookup" : "user.get", isByName ? { username: who } : { user_id: who });
  return (
    <Page title="Profile" back={who === "me" ? undefined : "/people"}>
      <Await loaded={found}>{(user) => <Details user={user} />}</Await>
    </Page>
  );
}
