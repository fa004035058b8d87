import assert from "node:assert/strict";
import { mkdtemp, readdir, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Hubbub, memoryStorage, type OutboxStorage } from "@hubbub/sdk";
import { fileStorage } from "@hubbub/sdk/node";
import type { Network } from "./support/network.ts";
import { comeBack, eventually, goOffline, numbered, scenario, textsOf, url } from "./support/world.ts";

/** Answers the next sends in the server's place. */
function refuseSends(network: Network, ...errors: object[]): void {
  network.toServer = (packet) => {
    const ackId = /^42(\d+)\["message.send"/.exec(packet)?.[1];
    const error = ackId && errors.shift();
    return error ? void network.inject(`43${ackId}${JSON.stringify([{ error }])}`) : packet;
  };
}

scenario("a message shows at once, and in every snapshot exactly once", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub } = await connect(ann);
  await hubbub.chats.open(chatId);
  const shown = new Set<string>();
  const look = () => {
    const { timelines, outbox } = hubbub.state;
    shown.add(String([...textsOf(timelines.get(chatId)?.messages), ...outbox.map(({ content }) => content.text)]));
  };
  hubbub.subscribe(look);
  const sends = ["one", "two", "three"].map((text) => hubbub.outbox.send(chatId, text));
  look();
  const ids = hubbub.state.outbox.map(({ client_id }) => client_id);
  assert.deepEqual(
    (await Promise.all(sends)).map(({ client_id }) => client_id),
    ids,
  );
  assert.deepEqual([[...shown], hubbub.state.outbox], [["one,two,three"], []]);
});

scenario("what was written offline survives a restart, for its author alone", async ({ ann, bob, connect, start }) => {
  const [chatId, folder] = [await ann.chatWith(bob), await mkdtemp(join(tmpdir(), "outbox-"))];
  try {
    const first = await start(ann, (network) => network.down(), { storage: fileStorage(folder) });
    const sends = numbered(20).map((text) => first.hubbub.outbox.send(chatId, text));
    await first.hubbub.close();
    await assert.rejects(Promise.all(sends), { code: "closed" });
    const own = join(folder, `user-${ann.id}`);
    await writeFile(join(own, "damaged.json"), '{"client_id": ');

    assert.deepEqual((await connect(bob, { storage: fileStorage(folder) })).hubbub.state.outbox, []);
    const second = await start(ann, () => {}, { storage: fileStorage(folder) });
    await second.hubbub.outbox.send(chatId, "after the restart");
    assert.deepEqual(await bob.texts(chatId), [...numbered(20), "after the restart"]);
    await second.hubbub.close();
    assert.deepEqual(await readdir(own), ["damaged.json"]);
  } finally {
    await rm(folder, { recursive: true });
  }
});

scenario("dropped acks and broken sockets neither double nor reorder", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub, network } = await connect(ann);
  hubbub.subscribe(() => hubbub.state.connection === "offline" && hubbub.reconnect());
  const unlucky = new Set(["message 3", "message 4", "message 17"]);
  let isDeaf = false;
  network.toServer = (packet) => {
    isDeaf ||= unlucky.delete(/"text":"([^"]*)"/.exec(packet)?.[1] ?? "");
    return packet;
  };
  network.toClient = (packet) => {
    if (!isDeaf || !packet.includes('"client_id"')) return packet;
    isDeaf = false;
    return void network.cut();
  };
  await Promise.all(numbered(30).map((text) => hubbub.outbox.send(chatId, text)));
  assert.deepEqual([await bob.texts(chatId), unlucky.size], [numbered(30), 0]);
  assert.equal((await bob.call("chat.get", { chat_id: chatId })).unread_count, 30);
});

scenario("a passing refusal holds up its own chat and no other", async ({ ann, bob, eve, connect }) => {
  const [slow, other] = [await ann.chatWith(bob), await ann.chatWith(eve)];
  const { hubbub, network } = await connect(ann);
  refuseSends(network, { code: "unavailable", message: "Down", retry_after: 1 });
  const began = Date.now();
  const held = numbered(3).map((text) => hubbub.outbox.send(slow, text));
  const stored = await Promise.race([...held, hubbub.outbox.send(other, "elsewhere")]);
  assert.equal(stored.text, "elsewhere");
  await Promise.all(held);
  assert.ok(Date.now() - began >= 1000, "it waits as long as it is told to");
  assert.deepEqual(await bob.texts(slow), numbered(3));
});

scenario("a refused message fails, and waits to be retried or discarded", async ({ ann, bob, connect }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const first = await connect(ann, { storage });
  await bob.call("user.block", { user_id: ann.id });
  await assert.rejects(first.hubbub.outbox.send(chatId, "blocked"), { code: "forbidden" });
  await bob.call("user.unblock", { user_id: ann.id });
  const fault = { code: "internal", message: "A fault" };
  refuseSends(first.network, fault, fault, fault);
  first.hubbub.outbox.send(chatId, "cursed");
  first.hubbub.outbox.send(chatId, "   ");
  await first.hubbub.outbox.send(chatId, "goes past them");
  await first.hubbub.close();

  const { hubbub } = await connect(ann, { storage });
  const [blocked, ...hopeless] = hubbub.state.outbox;
  assert.deepEqual(
    hubbub.state.outbox.map(({ status, error }) => `${status} ${error?.code}`),
    ["failed forbidden", "failed internal", "failed invalid"],
  );
  for (const { client_id } of hopeless) hubbub.outbox.discard(client_id);
  await hubbub.outbox.retry(blocked?.client_id ?? "");
  assert.deepEqual([await bob.texts(chatId), await storage.list(ann.id)], [["goes past them", "blocked"], []]);
});

scenario("clients that share a storage send its messages once and in order", async ({ ann, bob, connect, start }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const offline = await connect(ann, { storage });
  await goOffline(offline);
  const sends = numbered(25).map((text) => offline.hubbub.outbox.send(chatId, text));
  const others = await Promise.all([start(ann, () => {}, { storage }), start(ann, () => {}, { storage })]);
  await comeBack(offline);
  assert.deepEqual(textsOf(await Promise.all(sends)), numbered(25));
  await eventually(() =>
    assert.deepEqual(
      others.flatMap(({ hubbub }) => hubbub.state.outbox),
      [],
    ),
  );
  assert.deepEqual(await bob.texts(chatId), numbered(25));
});

scenario("a storage that fails is reported, and sending goes on", async ({ ann, bob }) => {
  const fail = () => {
    throw new Error("The disk is full");
  };
  const storage: OutboxStorage = { list: async () => fail(), put: fail, remove: async () => fail() };
  const hubbub = new Hubbub({ url, token: ann.token, userId: ann.id, storage });
  const errors: unknown[] = [];
  hubbub.on("error", (error) => errors.push(error));
  await hubbub.outbox
    .send(await ann.chatWith(bob), "still sent")
    .finally(() => hubbub.outbox.saved().then(() => hubbub.close()));
  assert.equal(errors.length, 3);
});

scenario("signing out leaves no unsent text behind", async ({ ann, bob, connect }) => {
  const storage = memoryStorage();
  const { hubbub } = await connect(ann, { storage });
  await assert.rejects(hubbub.outbox.send(bob.id, "to no chat"), { code: "not_found" });
  assert.equal((await storage.list(ann.id)).length, 1);
  await hubbub.signOut();
  assert.deepEqual(await storage.list(ann.id), []);
});

scenario("nor does a login that ends elsewhere", async ({ ann, bob, connect }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const device = await connect(ann, { storage });
  await goOffline(device);
  const sent = device.hubbub.outbox.send(chatId, "never sent");
  await ann.call("auth.logout");
  await assert.rejects(comeBack(device), { code: "unauthenticated" });
  await assert.rejects(sent, { code: "unauthenticated" });
  await device.hubbub.close();
  assert.deepEqual([await storage.list(ann.id), device.hubbub.state.outbox], [[], []]);
});
