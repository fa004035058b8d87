import "./styles/base.css";
import "./styles/buttons.css";
import "./styles/forms.css";
import "./styles/lists.css";
import "./styles/overlays.css";
import "./styles/shell.css";
import "./styles/chats.css";
import "./styles/messages.css";
import "./styles/social.css";
import "./styles/media.css";
import "./styles/calls.css";
import "./styles/stories.css";
import "./styles/admin.css";
import { render } from "preact";
import { api, isSignedIn, startSession } from "./account/session.ts";
import { forgetPush, signOutInBackground, startServiceWorker } from "./activity/worker.ts";
import { keepFocus } from "./lib/focus.ts";
import { App } from "./shell/app.tsx";
import { showToasts } from "./ui/toasts.tsx";

keepFocus();
startSession();
render(<App />, document.getElementById("app") as HTMLElement);
showToasts();
startServiceWorker();
// The page loads anew whenever a login ends, so these follow every way of signing out.
if (!isSignedIn.value) void forgetPush();
void signOutInBackground(api.pendingSignOuts);
