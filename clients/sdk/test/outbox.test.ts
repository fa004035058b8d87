import assert from "node:assert/strict";
import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { draftOf, Hubbub, memoryStorage, type OutboxStorage, type StoredItem } from "@hubbub/sdk";
import { fileStorage } from "@hubbub/sdk/node";
import type { Network } from "./support/network.ts";
import {
  admin,
  comeBack,
  eventually,
  goOffline,
  newFolder,
  numbered,
  type Person,
  scenario,
  textsOf,
  url,
} from "./support/world.ts";

const idsIn = async (storage: OutboxStorage, { id }: Person) =>
  (await storage.list(id)).map(({ client_id }) => client_id);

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
  const [chatId, folder] = [await ann.chatWith(bob), await newFolder()];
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
  assert.deepEqual(
    (await readdir(own)).filter((name) => !/^(chat|sync)\./.test(name)),
    ["damaged.json"],
  );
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
  await hubbub.outbox.saved();
  assert.deepEqual(await bob.texts(chatId), ["goes past them", "blocked"]);
  assert.doesNotMatch(JSON.stringify(await storage.list(ann.id)), /"status"/);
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
  assert.deepEqual(new Set(errors.map(String)), new Set(["Error: The disk is full"]));
});

scenario("the files of data format 7's outbox are sent", async ({ ann, bob, connect }) => {
  const [chat_id, folder] = [await ann.chatWith(bob), await newFolder()];
  const created_at = "2026-01-01T00:00:00.000Z";
  const item = {
    client_id: "c1",
    chat_id,
    content: { text: "old" },
    created_at,
    order: 1,
    status: "pending",
    error: null,
  };
  await mkdir(join(folder, `user-${ann.id}`));
  await writeFile(join(folder, `user-${ann.id}`, "c1.json"), JSON.stringify(item));
  await connect(ann, { storage: fileStorage(folder) });
  await eventually(async () => assert.deepEqual(await bob.texts(chat_id), ["old"]));
});

scenario(
  "a photo written offline waits with its message, and holds its place",
  async ({ ann, bob, connect, start }) => {
    const [chatId, folder] = [await ann.groupWith(bob), await newFolder()];
    const photo = new File([await readFile(process.env.PHOTO ?? "")], "photo.jpg", { type: "image/jpeg" });
    const { username } = await bob.call("user.get", { user_id: "me" });
    const text = `well, @${username} and @nobody-has-this?`;
    const first = await start(ann, (network) => network.down(), { storage: fileStorage(folder) });
    first.hubbub.outbox.send(chatId, { text: "look", files: [photo] });
    first.hubbub.outbox.send(chatId, { text, mentions_from_text: true });
    first.hubbub.outbox.send(chatId, { text: "cancelled", files: [photo] });
    first.hubbub.outbox.discard(first.hubbub.state.outbox[2]?.client_id ?? "");
    await first.hubbub.close();

    const { hubbub } = await connect(ann, { storage: fileStorage(folder) });
    await hubbub.until((state) => !state.outbox.length && !state.files.size);
    const { messages } = await bob.call("message.list", { chat_id: chatId, after_seq: 1 });
    assert.deepEqual(
      messages.map(({ text, message_type, mention_ids }) => [text, message_type, mention_ids]),
      [
        ["look", "image", undefined],
        [text, "text", [bob.id]],
      ],
    );
    await hubbub.close();
    assert.doesNotMatch(String(await readdir(join(folder, `user-${ann.id}`))), /file|\b\w{32}\./);
  },
);

scenario("a file whose upload has lapsed goes up again", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub } = await connect(ann);
  hubbub.drafts.attach(chatId, [new File(["notes"], "notes.txt")]);
  const { media_id } = await hubbub.until((state) => [...state.files.values()][0]?.attachment);
  await ann.call("media.delete", { media_id });
  assert.equal((await hubbub.drafts.send(chatId)).attachments[0]?.file_name, "notes.txt");
});

scenario(
  "a draft outlasts a restart whole, and its text reaches other devices",
  async ({ ann, bob, connect, start }) => {
    const [chat_id, storage] = [await ann.chatWith(bob), memoryStorage()];
    const onServer = async () => (await ann.call("chat.get", { chat_id })).draft;
    const reply_to_id = (await bob.say(chat_id, "Any notes?")).message_id;
    const first = await start(ann, (network) => network.down(), { storage });
    first.hubbub.drafts.update(chat_id, { text: "Here", reply_to_id });
    first.hubbub.drafts.attach(chat_id, [new File(["notes"], "notes.txt")]);
    await first.hubbub.close();

    const { hubbub } = await connect(ann, { storage });
    await eventually(async () => assert.equal(await onServer(), "Here"));
    await hubbub.until((state) => state.drafts.get(chat_id)?.text === null);
    await ann.call("chat.state.update", { chat_id, draft: "Here they are" });
    await hubbub.until((state) => draftOf(state, chat_id).text === "Here they are");
    const { text, reply_to, attachments } = await hubbub.drafts.send(chat_id);
    assert.deepEqual([text, reply_to?.text, attachments[0]?.file_name], ["Here they are", "Any notes?", "notes.txt"]);
    assert.deepEqual(draftOf(hubbub.state, chat_id), { text: "", reply_to_id: null, files: [] });
    await hubbub.close();
    await eventually(async () => assert.equal(await onServer(), null));
  },
);

scenario("signing out wipes the storage", async ({ ann, bob, connect }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const { hubbub } = await connect(ann, { storage });
  hubbub.drafts.attach(chatId, [new Blob(["private"])]);
  await assert.rejects(hubbub.outbox.send(bob.id, "to no chat"), { code: "not_found" });
  await eventually(async () =>
    assert.match(String((await idsIn(storage, ann)).sort()), /^(?=.*chat)(?=.*draft)(?=.*file)(?=.*\b\w{32}\b)/),
  );
  await hubbub.signOut();
  assert.deepEqual([await idsIn(storage, ann), hubbub.state.endReason], [[], null]);
});

scenario("a login that ends elsewhere takes the history, and leaves unsent messages", async ({ ann, bob, connect }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const device = await connect(ann, { storage });
  await eventually(async () => assert.ok((await idsIn(storage, ann)).includes(`chat.${chatId}`)));
  await goOffline(device);
  const sent = device.hubbub.outbox.send(chatId, "sent later");
  await ann.call("auth.logout");
  await assert.rejects(comeBack(device), { code: "unauthenticated" });
  await assert.rejects(sent, { code: "unauthenticated" });
  await device.hubbub.close();
  const { endReason, outbox } = device.hubbub.state;
  assert.deepEqual([endReason, await idsIn(storage, ann)], ["revoked", [outbox[0]?.client_id]]);

  const { token } = await admin.call("admin.user.login", { user_id: ann.id });
  await connect(ann, { storage, token });
  await eventually(async () => assert.deepEqual(await bob.texts(chatId), ["sent later"]));
});

scenario("a ban and a deletion are told apart, and a deletion leaves nothing", async ({ ann, bob, connect }) => {
  const storage = memoryStorage();
  const clients = [(await connect(ann, { storage })).hubbub, (await connect(bob, { storage })).hubbub];
  for (const hubbub of clients) await assert.rejects(hubbub.outbox.send(ann.id, "to no chat"), { code: "not_found" });
  await admin.call("moderation.standing.put", { user_id: ann.id, standing: "banned" });
  await admin.call("admin.user.delete", { user_id: bob.id });
  await eventually(() => assert.equal(String(clients.map(({ state }) => state.endReason)), "banned,deleted"));
  await Promise.all(clients.map((hubbub) => hubbub.close()));
  assert.deepEqual([(await idsIn(storage, ann)).length, await idsIn(storage, bob)], [1, []]);
});

scenario("a storage of one JSON text, written one call at a time, is enough", async ({ ann, bob, connect, start }) => {
  const chatId = await ann.chatWith(bob);
  let text = "[]";
  const others = async (id: string) =>
    JSON.parse(await setImmediate(text)).filter((item: StoredItem) => item.client_id !== id);
  const storage: OutboxStorage = {
    list: () => others(""),
    async put(_, item) {
      text = JSON.stringify([...(await others(item.client_id)), item]);
    },
    async remove(_, clientId) {
      text = JSON.stringify(await others(clientId));
    },
  };
  const first = await start(ann, (network) => network.down(), { storage });
  for (const each of numbered(5)) first.hubbub.outbox.send(chatId, each);
  await first.hubbub.close();
  await connect(ann, { storage });
  await eventually(async () => assert.deepEqual(await bob.texts(chatId), numbered(5)));
});
