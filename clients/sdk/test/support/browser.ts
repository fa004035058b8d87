import { after } from "node:test";
import { fileURLToPath } from "node:url";
import type * as Sdk from "@hubbub/sdk";
import { build } from "esbuild";
import { type BrowserContext, chromium, type Page } from "playwright-core";
import type { Network } from "./network.ts";
import type { Person } from "./world.ts";

declare global {
  /** These exist in the pages. */
  var sdk: typeof Sdk;
  var hubbub: Sdk.Hubbub;
  var call: Sdk.Call;
}

const bundle = await build({
  entryPoints: [fileURLToPath(new URL("../../src/index.ts", import.meta.url))],
  bundle: true,
  globalName: "sdk",
  write: false,
});
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: [
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
    "--allow-loopback-in-peer-connection",
    "--disable-features=WebRtcHideLocalIpsWithMdns",
  ],
});
after(() => browser.close());

export function newProfile(): Promise<BrowserContext> {
  return browser.newContext();
}

/** Loads a page from the network's origin, and signs in. The client's errors become the page's. */
export async function load(page: Page, network: Network, { id, token }: Person): Promise<void> {
  await page.goto(`${network.url}/blank`);
  // tsx wraps named functions in a helper, which the page must have too.
  await page.addScriptTag({ content: `var __name = (value) => value; ${bundle.outputFiles[0]?.text}` });
  await page.evaluate(
    (login) => {
      globalThis.hubbub = new sdk.Hubbub({ url: location.origin, ...login });
      hubbub.on("error", reportError);
      hubbub.subscribe(() => {
        globalThis.call = hubbub.state.activeCall ?? globalThis.call;
      });
    },
    { userId: id, token },
  );
}
