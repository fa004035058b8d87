import { Download, Gauge, Mail, Phone, ShieldCheck, Trash2 } from "lucide-preact";
import { useState } from "preact/hooks";
import { client, me } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { isOffered } from "../lib/offered.ts";
import { Button } from "../ui/buttons.tsx";
import { Dialog, FormDialog, openDialog, useClose } from "../ui/dialogs.tsx";
import { Field, Form } from "../ui/forms.tsx";
import { Section } from "../ui/page.tsx";
import { ScreenLink } from "../ui/screen-link.tsx";

const CHANNELS = { email: { name: "Email address", icon: Mail }, phone: { name: "Phone number", icon: Phone } };
type Channel = keyof typeof CHANNELS;
const TO_VERIFY = ["auth.verification.start", "auth.verification.confirm"] as const;
const DOWNLOAD_START_MS = 60_000;

const PasswordField = () =>
  me().has_password ? (
    <Field label="Your password" name="password" type="password" autocomplete="current-password" required />
  ) : null;

function Verify({ channel }: { channel: Channel }) {
  const [sentTo, setSentTo] = useState<string>();
  const close = useClose();
  const start = ({ address, password }: Record<string, string>) =>
    call("auth.verification.start", { channel, address, password }).then(() => setSentTo(address));
  async function confirm({ code = "" }: Record<string, string>) {
    await call("auth.verification.confirm", { channel, code: code.trim() });
    close();
  }
  return (
    <Dialog title={`Verify your ${CHANNELS[channel].name.toLowerCase()}`} holdsWork>
      {sentTo ? (
        <Form key="confirm" action="Verify" onSubmit={confirm} onCancel={close}>
          <Field
            label="Code"
            name="code"
            autocomplete="one-time-code"
            hint={`Sent to ${sentTo}. It lasts 10 minutes.`}
            required
          />
        </Form>
      ) : (
        <Form key="start" action="Send a code" onSubmit={start} onCancel={close}>
          <Field
            label={CHANNELS[channel].name}
            name="address"
            defaultValue={me()[channel] ?? ""}
            hint={channel === "phone" ? "With its country code, starting with +." : undefined}
            required
          />
          <PasswordField />
        </Form>
      )}
    </Dialog>
  );
}

function Address({ channel }: { channel: Channel }) {
  const { name, icon: Icon } = CHANNELS[channel];
  const [address, isVerified] = [me()[channel], me()[`${channel}_verified`]];
  if (!address && !isOffered(TO_VERIFY)) return null;
  const action = isVerified ? "Change" : address ? "Verify" : "Add";
  return (
    <div class="row">
      <Icon class="soft" />
      <span class="lines grow">
        {name}
        <small class="clip">
          {address ? `${address} · ${isVerified ? "verified" : "not verified"}` : "Lets you reset your password."}
        </small>
      </span>
      <Button
        needs={TO_VERIFY}
        label={`${action} ${name.toLowerCase()}`}
        onClick={() => openDialog(<Verify channel={channel} />)}
      >
        {action}
      </Button>
    </div>
  );
}

async function downloadExport() {
  const href = URL.createObjectURL(await (await client().exportAccount()).blob());
  Object.assign(document.createElement("a"), { href, download: "hubbub-export.zip" }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_START_MS);
}

/** The login ends with the account, and that signs the page out. */
const DeleteAccount = () => (
  <FormDialog
    title="Delete your account?"
    action="Delete for good"
    danger
    onSubmit={({ password }) => call("user.delete", { password })}
  >
    <p class="soft">Your profile, messages, posts, stories and files are erased. This can’t be undone.</p>
    <PasswordField />
  </FormDialog>
);

export function Account() {
  return (
    <Section title="Your account">
      {me().role && (
        <ScreenLink isControl class="row" to="/moderation">
          <ShieldCheck class="soft" />
          Review reports
        </ScreenLink>
      )}
      {me().role === "admin" && (
        <ScreenLink isControl class="row" to="/admin">
          <Gauge class="soft" />
          Admin
        </ScreenLink>
      )}
      <Address channel="email" />
      <Address channel="phone" />
      <div class="row">
        <Download class="soft" />
        <span class="lines grow">
          Your data<small>Messages, posts and files, as a ZIP.</small>
        </span>
        <Button onClick={downloadExport}>Download</Button>
      </div>
      {isOffered("user.delete") && (
        <button type="button" class="row alarming" onClick={() => openDialog(<DeleteAccount />)}>
          <Trash2 /> Delete account
        </button>
      )}
    </Section>
  );
}
