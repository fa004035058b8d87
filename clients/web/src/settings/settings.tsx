import { KeyRound, LogOut, MonitorSmartphone, Pencil } from "lucide-preact";
import { me, signOut } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { useFetched, usePaged } from "../cache/queries.ts";
import { ago } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { theme } from "../lib/page.ts";
import { PersonRow } from "../people/person.tsx";
import { Button } from "../ui/buttons.tsx";
import { confirmThen, FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Field, Select } from "../ui/forms.tsx";
import { Page, Section } from "../ui/page.tsx";
import { PagedList } from "../ui/states.tsx";
import { toast } from "../ui/toasts.tsx";
import { Account } from "./account.tsx";
import { EditProfile } from "./edit-profile.tsx";
import { NotificationSettings } from "./notifications.tsx";
import { Privacy } from "./privacy.tsx";

const THEMES = [
  ["system", "Match the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

function ChangePassword() {
  async function change({ current_password = "", new_password = "" }: Record<string, string>) {
    await call("auth.password.change", { current_password, new_password });
    toast("Password changed. Your other devices are signed out.");
  }
  return (
    <FormDialog title="Change password" action="Change" onSubmit={change}>
      <Field
        label="Current password"
        name="current_password"
        type="password"
        autocomplete="current-password"
        required
      />
      <Field
        label="New password"
        name="new_password"
        type="password"
        autocomplete="new-password"
        minLength={8}
        required
      />
    </FormDialog>
  );
}

function Security() {
  const logins = usePaged("auth.login.list", {}, "logins");
  const leave = () =>
    confirmThen(
      "Sign out?",
      "Your chats are removed from this device, with any drafts and unsent messages.",
      "Sign out",
      signOut,
    );
  return (
    <Section title="Devices and security">
      {isOffered("auth.login.list") && (
        <PagedList paged={logins} empty={null}>
          {({ login_id, device_name, current, last_used_at }) => (
            <div class="row" key={login_id}>
              <MonitorSmartphone class="soft" />
              <span class="lines grow">
                <span class="clip">{device_name ?? "Unnamed device"}</span>
                <small>{current ? "This device" : `Last used ${ago(last_used_at)}`}</small>
              </span>
              {!current && (
                <Button needs="auth.login.revoke" onClick={() => call("auth.login.revoke", { login_id })}>
                  Remove
                </Button>
              )}
            </div>
          )}
        </PagedList>
      )}
      {isOffered("auth.password.change") && (
        <button type="button" class="row" onClick={() => openDialog(<ChangePassword />)}>
          <KeyRound class="soft" /> Change password
        </button>
      )}
      <button type="button" class="row alarming" onClick={leave}>
        <LogOut /> Sign out
      </button>
    </Section>
  );
}

export function Settings() {
  useFetched("user.get", { user_id: "me" }); // another device may have changed it
  const setTheme = (chosen: typeof theme.value) => {
    theme.value = chosen;
  };
  return (
    <Page title="Settings" back="/people/me">
      <div class="card padded">
        <PersonRow user={me()}>
          <Button needs="user.update" icon={Pencil} onClick={() => openDialog(<EditProfile />)}>
            Edit profile
          </Button>
        </PersonRow>
      </div>
      <Section title="Appearance">
        <Select label="Theme" options={THEMES} value={theme.value} onChange={setTheme} />
      </Section>
      <Privacy />
      <NotificationSettings />
      <Security />
      <Account />
    </Page>
  );
}
