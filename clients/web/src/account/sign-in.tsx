import { useState } from "preact/hooks";
import { isOffered, type Needs } from "../lib/offered.ts";
import { rooted } from "../lib/root.ts";
import { Field, Form } from "../ui/forms.tsx";
import { ResetPassword } from "./reset-password.tsx";
import { api, begin, deviceProofs, farewell } from "./session.ts";

function deviceName(): string {
  const first = (names: string[]) => names.find((name) => navigator.userAgent.includes(name));
  const browser = first(["Firefox", "Edg", "Chrome", "Safari"])?.replace("Edg", "Edge") ?? "A browser";
  return `${browser} on ${first(["Android", "iPhone", "iPad", "Windows", "Mac", "Linux"]) ?? "the web"}`;
}

async function signIn({ login = "", password = "" }: Record<string, string>) {
  const device_proofs = deviceProofs.value;
  begin(await api.call("auth.login", { login, password, device_proofs, device_name: deviceName() }));
}

async function register({ username, name, password = "" }: Record<string, string>) {
  const display_name = name?.trim() || undefined;
  begin(await api.call("auth.register", { username, display_name, password, device_name: deviceName() }));
}

const TITLES = { signIn: "Welcome to Hubbub", register: "Join Hubbub", reset: "Reset your password" };

const NEEDS: Record<keyof typeof TITLES, Needs> = {
  signIn: "auth.login",
  register: "auth.register",
  reset: ["auth.reset.start", "auth.reset.confirm", "auth.login"],
};

export function SignIn() {
  const [chosen, setMode] = useState<keyof typeof TITLES>("signIn");
  const mode = isOffered(NEEDS[chosen]) ? chosen : "signIn";
  const link = (to: typeof mode, label: string) =>
    (to === "signIn" || isOffered(NEEDS[to])) && (
      <button type="button" class="link" onClick={() => setMode(to)}>
        {label}
      </button>
    );
  return (
    <main class="welcome">
      <div class="card">
        <header>
          <img src={rooted("/icon.svg")} alt="" width={60} height={60} />
          <h1>{TITLES[mode]}</h1>
          <p class="soft">Chats, calls and news from your people.</p>
        </header>
        {farewell.value && (
          <p class="problem" role="status">
            {farewell.value}
          </p>
        )}
        {mode === "reset" ? (
          <ResetPassword onReset={signIn} />
        ) : mode === "register" ? (
          <Form key="register" action="Create account" onSubmit={register}>
            <Field label="Your name" name="name" autocomplete="name" />
            <Field label="Username" name="username" autocomplete="username" autocapitalize="none" required />
            <Field
              label="Password"
              name="password"
              type="password"
              autocomplete="new-password"
              hint="At least 8 characters."
              minLength={8}
              required
            />
          </Form>
        ) : !isOffered(NEEDS.signIn) ? (
          <p class="soft">Signing in with a password isn’t offered here.</p>
        ) : (
          <Form key="sign-in" action="Sign in" onSubmit={signIn}>
            <Field
              label="Username, email or phone"
              name="login"
              autocomplete="username"
              autocapitalize="none"
              required
            />
            <Field label="Password" name="password" type="password" autocomplete="current-password" required />
          </Form>
        )}
        <footer>
          {mode === "signIn" ? (
            <>
              {link("register", "Create an account")}
              {link("reset", "Forgot password?")}
            </>
          ) : (
            link("signIn", "Back to signing in")
          )}
        </footer>
      </div>
    </main>
  );
}
