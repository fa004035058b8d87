import { QueryClientProvider } from "@tanstack/preact-query";
import { CloudOff, TriangleAlert } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { client, isSignedIn, live } from "../account/session.ts";
import { SignIn } from "../account/sign-in.tsx";
import { Alerts } from "../activity/alerts.tsx";
import { cache } from "../cache/entities.ts";
import { followEvents } from "../cache/events.ts";
import { useFetched } from "../cache/queries.ts";
import { CallLayer } from "../calls/call-layer.tsx";
import { SendFailures } from "../conversation/unsent.tsx";
import { useDebounced, useLatest } from "../lib/hooks.ts";
import { knowsOffer } from "../lib/offered.ts";
import { Routing, usePath } from "../lib/router.tsx";
import { Button } from "../ui/buttons.tsx";
import { Dialogs } from "../ui/dialogs.tsx";
import { Empty } from "../ui/states.tsx";
import { Navigation } from "./navigation.tsx";
import { Screen } from "./screens.tsx";

function ConnectionNotice() {
  const isOffline = live("connection") === "offline";
  // A blink of the connection is not worth a banner.
  if (!useDebounced(isOffline, 700) || !isOffline) return null;
  return (
    <div class="connection" role="status">
      <CloudOff />
      You’re offline. Messages will be sent when you’re back.
      <button type="button" class="link" onClick={() => client().reconnect()}>
        Retry
      </button>
    </div>
  );
}

function Guarded({ children }: { children: ComponentChildren }) {
  const [fault, forget] = useErrorBoundary(reportError);
  const recover = useLatest(() => fault && forget());
  useEffect(() => void recover.current(), [usePath(), recover]);
  if (!fault) return children;
  return (
    <Empty icon={TriangleAlert} title="Something went wrong" hint="This screen could not be shown.">
      <Button onClick={() => location.reload()}>Reload</Button>
    </Empty>
  );
}

function Shell() {
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => followEvents(client()), []);
  useFetched("user.get", { user_id: "me" }); // which keeps `me()` current
  return (
    <>
      <Button class="skip-link" kind="primary" onClick={() => main.current?.focus()}>
        Skip to content
      </Button>
      <ConnectionNotice />
      <CallLayer />
      <div class="shell">
        <Navigation />
        <main ref={main} tabIndex={-1}>
          <Guarded>
            <Screen />
          </Guarded>
        </main>
      </div>
      <Dialogs />
      <Alerts />
      <SendFailures />
    </>
  );
}

export const App = () => (
  <QueryClientProvider client={cache}>
    <Routing>{knowsOffer.value && (isSignedIn.value ? <Shell /> : <SignIn />)}</Routing>
  </QueryClientProvider>
);
