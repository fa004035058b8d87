import { useState } from "preact/hooks";
import { Field, Form } from "../ui/forms.tsx";
import { api } from "./session.ts";

export function ResetPassword({ onReset }: { onReset: (credentials: Record<string, string>) => unknown }) {
  const [login, setLogin] = useState<string>();
  const start = ({ login = "" }: Record<string, string>) =>
    api.call("auth.reset.start", { login }).then(() => setLogin(login));
  if (login === undefined) {
    return (
      <Form key="start" action="Send a code" onSubmit={start}>
        <Field label="Username, email or phone" name="login" autocomplete="username" autocapitalize="none" required />
      </Form>
    );
  }
  async function confirm({ code = "", password = "" }: Record<string, string>) {
    await api.call("auth.reset.confirm", { login: login ?? "", code: code.trim(), new_password: password });
    await onReset({ login: login ?? "", password });
  }
  return (
    <Form key="confirm" action="Set password" onSubmit={confirm}>
      <Field
        label="Code"
        name="code"
        autocomplete="one-time-code"
        hint="If the account has a verified email address or phone number, a code is on its way there."
        required
      />
      <Field label="New password" name="password" type="password" autocomplete="new-password" minLength={8} required />
    </Form>
  );
}
