import assert from "node:assert/strict";
import { test } from "node:test";
import type { BrowserContext, Page } from "playwright-core";
import { load, newProfile } from "./support/browser.ts";
import { Network } from "./support/network.ts";
import { eventually, newPerson, type Person, url } from "./support/world.ts";

const SMALL_VIDEO = { video: true, camera: { width: 160, height: 120, frameRate: 10 } };
const isSignal = (packet: string) => packet.startsWith('42["call.signal"');

interface Tab {
  page: Page;
  network: Network;
  profile: BrowserContext;
}
type Open = (person: Person, beside?: Tab) => Promise<Tab>;

function inBrowser(name: string, body: (open: Open, ann: Person, bob: Person, eve: Person) => Promise<void>): void {
  test(name, { timeout: 90_000 }, async (context) => {
    const errors: Error[] = [];
    const open: Open = async (person, beside) => {
      const [network, profile] = [beside?.network ?? (await Network.to(url)), beside?.profile ?? (await newProfile())];
      if (!beside) context.after(() => profile.close().finally(() => network.close()));
      const page = (await profile.newPage()).on("pageerror", (error) => errors.push(error));
      await load(page, network, person);
      await page.evaluate(() => hubbub.ready());
      return { page, network, profile };
    };
    await body(open, ...(await Promise.all([newPerson(), newPerson(), newPerson()])));
    assert.deepEqual(errors, []);
  });
}

function answer({ page }: Tab, options: object = SMALL_VIDEO): Promise<void> {
  return page.evaluate(async (options) => {
    await hubbub.calls.accept((await hubbub.until((state) => state.incomingCalls[0])).call_id, options);
  }, options);
}

function dial({ page }: Tab, chatId: string, options: object = SMALL_VIDEO): Promise<void> {
  return page.evaluate(async ([chatId, options]) => void (await hubbub.calls.start(chatId, options)), [
    chatId,
    options,
  ] as const);
}

/** For each peer, the video frames decoded or the audio packets received so far. */
function received({ page }: Tab, kind: "audio" | "video"): Promise<number[]> {
  return page.evaluate(async (kind) => {
    const counts = call.state.peers.map(async ({ connection, stream }) => {
      const track = stream?.getTracks().find((track) => track.kind === kind);
      let count = 0;
      (track && (await connection.getStats(track)))?.forEach((report) => {
        if (report.type === "inbound-rtp")
          count = (kind === "video" ? report.framesDecoded : report.packetsReceived) ?? 0;
      });
      return count;
    });
    return Promise.all(counts);
  }, kind);
}

/** More must come than had when this was called. */
async function assertFlows(kind: "audio" | "video", peers: number, ...tabs: Tab[]): Promise<void> {
  const flows = async (tab: Tab) => {
    const before = await received(tab, kind);
    await eventually(async () => {
      const grown = (await received(tab, kind)).filter((count, at) => count > (before[at] ?? 0) + 1);
      assert.deepEqual([grown.length, await tab.page.evaluate(() => call.state.phase)], [peers, "connected"]);
    });
  };
  await Promise.all(tabs.map(flows));
}

function iceName({ page }: Tab): Promise<string | undefined> {
  return page.evaluate(
    () => call.state.peers[0]?.connection.currentRemoteDescription?.sdp.match(/ice-ufrag:(\S+)/)?.[1],
  );
}

inBrowser(
  "a voice call restarts ICE, gains a camera, a screen and mute, and outlives its socket",
  async (open, ann, bob) => {
    const chatId = await ann.chatWith(bob);
    const [caller, callee] = await Promise.all([open(ann), open(bob)]);
    // With every candidate lost, only an ICE restart can connect them.
    const offers = new Set<string | undefined>();
    for (const { network } of [caller, callee]) {
      network.toClient = (packet) => {
        if (isSignal(packet) && packet.includes('"offer"')) offers.add(/ice-ufrag:([^\\]+)/.exec(packet)?.[1]);
        return isSignal(packet) && !packet.includes('"description"') && offers.size < 2 ? undefined : packet;
      };
    }
    await dial(caller, chatId, {});
    assert.equal(await caller.page.evaluate(() => call.state.phase), "ringing");
    await answer(callee, {});
    await assertFlows("audio", 1, caller, callee);
    assert.ok(offers.size > 1);
    const seen = () =>
      callee.page.evaluate(() =>
        call.state.peers.map(({ participant, hasVideo }) => [participant.muted, participant.screen_sharing, hasVideo]),
      );
    assert.deepEqual(await seen(), [[false, false, false]]);

    for (const { page } of [caller, callee])
      await page.evaluate((camera) => call.setCamera(true, camera), SMALL_VIDEO.camera);
    await assertFlows("video", 1, caller, callee);

    caller.network.down();
    await caller.page.evaluate(async () => {
      await hubbub.until((state) => state.connection === "offline");
      call.setMuted(true);
      await call.setCamera(false);
      await call.setScreenSharing(true);
    });
    await callee.page.waitForFunction(() => !call.state.peers[0]?.participant.connected);
    caller.network.up();
    await eventually(async () => assert.deepEqual(await seen(), [[true, true, true]]));
    await assertFlows("video", 1, caller, callee);

    const left = await caller.page.evaluate(async () => {
      const tracks = call.state.localStream?.getTracks() ?? [];
      await call.leave();
      return [tracks.map((track) => track.readyState), hubbub.state.activeCall];
    });
    assert.deepEqual(left, [["ended", "ended"], null]);
    await callee.page.waitForFunction(() => call.state.phase === "ended" && call.state.call.end_reason === "hangup");
  },
);

inBrowser("a mesh of three goes on when one leaves, and takes them back", async (open, ann, bob, eve) => {
  const chatId = await ann.groupWith(bob, eve);
  const [first, second, third] = await Promise.all([open(ann), open(bob), open(eve)]);
  await dial(first, chatId);
  await Promise.all([answer(second), answer(third)]);
  await assertFlows("video", 2, first, second, third);
  await first.page.evaluate(() => call.leave());
  await second.page.waitForFunction(() => call.state.peers.length === 1);
  await dial(first, chatId);
  await assertFlows("video", 2, first);
  await ann.call("chat.member.remove", { chat_id: chatId, user_id: eve.id });
  await third.page.waitForFunction(() => call.state.phase === "ended");
});

inBrowser("a lost offer is made up for, and offers that cross are settled", async (open, ann, bob) => {
  const chatId = await ann.chatWith(bob);
  const tabs = await Promise.all([open(ann), open(bob)]);
  const [caller, callee] = tabs;
  let lost = 0;
  caller.network.toClient = (packet) =>
    isSignal(packet) && packet.includes('"offer"') && !lost++ ? undefined : packet;
  await dial(caller, chatId);
  await answer(callee);
  await assertFlows("video", 1, ...tabs);

  const before = await Promise.all(tabs.map(iceName));
  const held = tabs.map(({ network }) => {
    const packets: string[] = [];
    network.toClient = (packet) => (isSignal(packet) ? void packets.push(packet) : packet);
    return { network, packets };
  });
  for (const { page } of tabs) await page.evaluate(() => call.state.peers[0]?.connection.restartIce());
  await eventually(() => assert.ok(held.every(({ packets }) => packets.some((packet) => packet.includes('"offer"')))));
  for (const { network, packets } of held) {
    network.toClient = (packet) => packet;
    for (const packet of packets) network.inject(packet);
  }
  await eventually(async () => {
    for (const [at, tab] of tabs.entries()) {
      assert.notEqual(await iceName(tab), before[at]);
      assert.equal(await tab.page.evaluate(() => call.state.peers[0]?.connection.signalingState), "stable");
    }
  });
  await assertFlows("video", 1, ...tabs);
});

inBrowser("tabs share an outbox that survives a reload, and uploads show progress", async (open, ann, bob) => {
  const chatId = await ann.chatWith(bob);
  const first = await open(ann);
  const second = await open(ann, first);
  const send = ({ page }: Tab, text: string) =>
    page.evaluate(([chatId, text]) => void hubbub.outbox.send(chatId, text), [chatId, text] as const);
  first.network.down();
  for (const { page } of [first, second]) await page.waitForFunction(() => hubbub.state.connection === "offline");
  await send(first, "one");
  await send(second, "two");
  await first.page.waitForFunction(() => hubbub.state.outbox.length === 2);
  await second.page.close();
  // As the release of data format 7 stored one.
  const old = { client_id: "c1", chat_id: chatId, content: { text: "zero" }, order: 1, status: "pending", error: null };
  await first.page.evaluate(([key, json]) => localStorage.setItem(key, json), [
    `hubbub.outbox.${ann.id}.c1`,
    JSON.stringify(old),
  ] as const);
  await load(first.page, first.network, ann);
  await send(first, "three");
  first.network.up();
  await first.page.waitForFunction(() => hubbub.state.outbox.length + localStorage.length === 0);
  assert.deepEqual(await bob.texts(chatId), ["zero", "one", "two", "three"]);

  const [sizes, sent] = await first.page.evaluate(async () => {
    const [sizes, sent]: [number[], number[]] = [[], []];
    for (const size of [1000, 5_000_000]) {
      const { attachment } = await hubbub.upload(new File([new Uint8Array(size)], "zeros"), {
        fields: { as_file: true },
        onProgress: ({ phase, sentBytes }) => phase === "sending" && sent.push(sentBytes),
      });
      sizes.push((await (await fetch(hubbub.fileUrl(attachment.url))).blob()).size);
    }
    return [sizes, sent];
  });
  assert.deepEqual([sizes, sent.includes(1000), sent.at(-1)], [[1000, 5_000_000], true, 5_000_000]);
});
