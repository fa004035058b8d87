import { Gauge, UsersRound } from "lucide-preact";
import { me } from "../account/session.ts";
import { usePaged } from "../cache/queries.ts";
import { useDebounced } from "../lib/hooks.ts";
import { rooted } from "../lib/root.ts";
import { useKeptState } from "../lib/router.tsx";
import { Person } from "../people/person.tsx";
import { Tabs } from "../ui/buttons.tsx";
import { SearchBox } from "../ui/forms.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { ManagedAccount } from "./account.tsx";
import { DailyFigures } from "./figures.tsx";

const TABS = [
  ["people", "People"],
  ["figures", "Daily figures"],
] as const;

function Accounts() {
  const [text, setText] = useKeptState("admin search", "");
  const query = useDebounced(text.trim());
  const accounts = usePaged("admin.user.list", query ? { query } : {}, "users");
  return (
    <>
      <SearchBox label="Name, address or id" value={text} onChange={setText} />
      <Section title={query ? "Found" : "Newest"}>
        <PagedList paged={accounts} empty={<Empty icon={UsersRound} title="Nobody found" />}>
          {({ user, external_id, banned }) => (
            <a class="row" key={user.user_id} href={rooted(`/admin/${user.user_id}`)}>
              <Person user={user} detail={[`@${user.username}`, user.email, external_id].filter(Boolean).join(" · ")} />
              {banned && <span class="chip">Banned</span>}
            </a>
          )}
        </PagedList>
      </Section>
    </>
  );
}

function Overview() {
  const [tab, setTab] = useKeptState<(typeof TABS)[number][0]>("admin tab", "people");
  return (
    <Page title="Admin" back="/settings">
      <Tabs label="Admin" options={TABS} value={tab} onChange={setTab} />
      {tab === "people" ? <Accounts /> : <DailyFigures />}
    </Page>
  );
}

export function Admin({ userId }: { userId?: string }) {
  if (me().role === "admin") return userId ? <ManagedAccount key={userId} userId={userId} /> : <Overview />;
  return (
    <Page title="Admin" back="/settings">
      <Empty icon={Gauge} title="This page is for admins" />
    </Page>
  );
}
