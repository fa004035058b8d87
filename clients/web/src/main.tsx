import "./styles/base.css";
import "./styles/controls.css";
import "./styles/overlays.css";
import "./styles/shell.css";
import "./styles/chats.css";
import "./styles/messages.css";
import "./styles/social.css";
import "./styles/media.css";
import "./styles/calls.css";
import { render } from "preact";
import { startSession } from "./account/session.ts";
import { startServiceWorker } from "./activity/web-push.ts";
import { startRouter } from "./lib/router.ts";
import { App } from "./shell/app.tsx";

startRouter();
startSession();
render(<App />, document.getElementById("app") as HTMLElement);
startServiceWorker();
