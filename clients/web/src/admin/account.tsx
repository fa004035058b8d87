import type { ManagedUser, PushRecord, RegisteredDevice } from "@hubbub/sdk";
import { BellOff, LogOut, MonitorSmartphone } from "lucide-preact";
import { call } from "../cache/mutations.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { now } from "../lib/clock.ts";
import { ago, classes, counted, fullTime } from "../lib/format.ts";
import { PersonRow } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen } from "../ui/dialogs.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Await, Empty, PagedList } from "../ui/states.tsx";
import { toast } from "../ui/toasts.tsx";

const listed = (...parts: unknown[]) => parts.filter(Boolean).join(" · ");

function standingOf({ banned, suspended_until: until }: ManagedUser): string {
  if (banned) return "Banned";
  return until && Date.parse(until) > now() ? `Suspended until ${fullTime(until)}` : "Active";
}

function Facts({ account }: { account: ManagedUser }) {
  const { user_id, email, phone, role, locale, custom } = account.user;
  const facts = Object.entries({
    "User id": user_id,
    "External id": account.external_id,
    "Email address": email,
    "Phone number": phone,
    Role: role,
    Locale: locale,
    Standing: standingOf(account),
    Joined: fullTime(account.created_at),
    "The app’s data": custom && JSON.stringify(custom, null, 2),
  });
  async function signOut() {
    await call("admin.user.logout", { user_id });
    toast("Signed out everywhere");
  }
  const consequence = "Their devices get no more pushes until they sign in again.";
  return (
    <Section title="Account">
      <PersonRow user={account.user}>
        <Button
          icon={LogOut}
          onClick={() => confirmThen("Sign them out everywhere?", consequence, "Sign out", signOut)}
        >
          Sign out everywhere
        </Button>
      </PersonRow>
      <dl class="facts">
        {facts.map(([name, value]) => value && [<dt key={name}>{name}</dt>, <dd key={`${name}:`}>{value}</dd>])}
      </dl>
    </Section>
  );
}

function Device({ device }: { device: RegisteredDevice }) {
  const { device_id, platform, app, app_version, push_provider, tokens, last_seen_at } = device;
  const states = Object.entries(tokens).map(([kind, state]) => `${kind} ${state}`);
  return (
    <div class="row">
      <MonitorSmartphone class="soft" />
      <span class="lines grow rich">
        <bdi>{listed(device_id, platform, app, app_version)}</bdi>
        <small>{listed(!push_provider && "No push can reach it", ...states, `seen ${ago(last_seen_at)}`)}</small>
      </span>
    </div>
  );
}

function Push({ push }: { push: PushRecord }) {
  const { notification_type, device_id, provider, status, reason, attempts, queued_at } = push;
  return (
    <div class="row">
      <span class="lines grow rich">
        <span>{listed(notification_type ?? "A removed notification", fullTime(queued_at))}</span>
        <small>{listed(device_id, provider, attempts > 1 && counted(attempts, "attempt"))}</small>
        {reason && <small class={classes(status === "failed" && "alarming")}>{reason}</small>}
      </span>
      <span class="chip">{status}</span>
    </div>
  );
}

function Pushes({ userId }: { userId: string }) {
  const pushes = usePaged("admin.user.push.list", { user_id: userId }, "pushes");
  const devices = pushes.firstPage?.devices;
  const hint = "A notification that an open app confirmed needs none.";
  return (
    <>
      {devices && (
        <Section title="Devices">
          {devices.map((device) => (
            <Device key={device.device_id} device={device} />
          ))}
          {!devices.length && <p class="row soft">None is registered, so nothing can be pushed.</p>}
        </Section>
      )}
      <Section title="Pushes">
        <PagedList paged={pushes} empty={<Empty icon={BellOff} title="No pushes" hint={hint} />}>
          {(push) => <Push key={`${push.notification_id} ${push.device_id}`} push={push} />}
        </PagedList>
      </Section>
    </>
  );
}

export function ManagedAccount({ userId }: { userId: string }) {
  const account = useFetched("admin.user.get", { user_id: userId });
  return (
    <Page title={account.value?.user.display_name ?? "Account"} back="/admin">
      <Await loaded={account}>
        {(found) => (
          <>
            <Facts account={found} />
            <Pushes userId={found.user.user_id} />
          </>
        )}
      </Await>
    </Page>
  );
}
