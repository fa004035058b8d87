import assert from "node:assert/strict";
import { type Hubbub, memoryStorage, type OutboxStorage } from "@hubbub/sdk";
import { fileStorage } from "@hubbub/sdk/node";
import {
  admin,
  assertEqualsFreshRead,
  comeBack,
  eventually,
  goOffline,
  idsOf,
  newFolder,
  numbered,
  type Person,
  scenario,
  textsOf,
} from "./support/world.ts";

async function everythingIn(storage: OutboxStorage, { id }: Person): Promise<string> {
  return JSON.stringify(await storage.list(id));
}

function hear(hubbub: Hubbub): (string | null)[] {
  const heard: (string | null)[] = [];
  hubbub.on("message", ({ text }) => heard.push(text));
  return heard;
}

const deliveredTo = async (person: Person, chat_id: string) =>
  (await person.call("chat.get", { chat_id })).delivered_seq;

scenario("a client opens from its storage offline, and sync brings it up to date", async (world) => {
  const { ann, bob, eve, connect, start } = world;
  const [chatId, group, storage] = [await ann.chatWith(bob), await bob.groupWith(ann), fileStorage(await newFolder())];
  const [kept, regretted] = [await bob.say(chatId, "kept"), await bob.say(chatId, "regretted")];
  await bob.say(group, "members only");
  const first = await connect(ann, { storage });
  await eventually(async () => assert.match(await everythingIn(storage, ann), /kept/));
  await eventually(async () => assert.match(await everythingIn(storage, ann), /"event":"created".*members only/));
  await goOffline(first);
  first.hubbub.chats.markRead(chatId, kept.seq);
  await first.hubbub.close();

  await bob.call("message.delete", idsOf(regretted));
  await bob.call("chat.member.remove", { chat_id: group, user_id: ann.id });
  await bob.call("user.update", { display_name: "Robert" });
  await bob.say(chatId, "missed");
  const { chat_id, seq } = await eve.say(await eve.chatWith(ann), "in a new chat");
  await ann.call("chat.delivered", { chat_id, seq }); // on another device
  const second = await start(ann, (network) => network.down(), { storage });
  const heard = hear(second.hubbub);
  await second.hubbub.chats.open(chatId);
  const { loaded, chats, timelines } = second.hubbub.state;
  assert.deepEqual([loaded, chats.size, chats.get(chatId)?.read_seq], [true, 2, kept.seq]);
  assert.deepEqual(textsOf(timelines.get(chatId)?.messages), ["kept", "regretted"]);

  await comeBack(second);
  await assertEqualsFreshRead(second.hubbub, ann);
  assert.deepEqual(heard.sort(), ["in a new chat", "missed"]);
  assert.equal((await ann.call("chat.get", { chat_id: chatId })).read_seq, kept.seq);
  await second.hubbub.close();
  assert.doesNotMatch(await everythingIn(storage, ann), /regretted|members only/);
  assert.match(await everythingIn(storage, ann), /"Robert"[^{]*"text":"kept"/);
});

scenario("the storage keeps 100 messages of 30 chats, and every chat's summary", async ({ ann, bob, connect }) => {
  const [storage, groups] = [memoryStorage(), [] as string[]];
  for (const _ of numbered(32)) groups.push(await bob.groupWith(ann));
  const [oldest = "", busy = ""] = groups;
  const { hubbub } = await connect(ann, { storage });
  await hubbub.chats.open(oldest);
  hubbub.chats.close(oldest);
  async function counts() {
    const values = new Map((await storage.list(ann.id)).map(({ client_id, value }) => [client_id, value]));
    return groups.map((id) => (values.get(`chat.${id}`) as { recent?: { messages: [] } })?.recent?.messages.length);
  }
  await bob.say(busy, "first");
  await eventually(async () => assert.equal((await counts())[1], 2)); // a chat that is taken up later gets one page
  for (const text of numbered(130)) await bob.say(busy, text);
  await eventually(async () => assert.deepEqual(await counts(), [1, 100, undefined, undefined, ...Array(28).fill(1)]));
});

scenario("a disappearing message goes on time offline, also from a quote", async ({ ann, bob, connect, start }) => {
  const [chat_id, storage] = [await ann.chatWith(bob), memoryStorage()];
  const device = await connect(ann, { storage });
  await device.hubbub.chats.open(chat_id);
  await bob.call("chat.update", { chat_id, disappear_seconds: 5 });
  const { message_id } = await bob.say(chat_id, "a secret");
  await bob.call("chat.update", { chat_id, disappear_seconds: 0 });
  await bob.say(chat_id, "an answer", { reply_to_id: message_id });
  await eventually(async () => assert.match(await everythingIn(storage, ann), /a secret.*an answer/));
  await goOffline(device);
  const earlier = memoryStorage();
  for (const item of await storage.list(ann.id)) earlier.put(ann.id, item);

  await assertEqualsFreshRead(device.hubbub, ann);
  await eventually(async () => assert.doesNotMatch(await everythingIn(storage, ann), /a secret/));
  assert.deepEqual(textsOf(device.hubbub.state.timelines.get(chat_id)?.messages), [null, "an answer"]);
  const { hubbub } = await start(ann, (network) => network.down(), { storage: earlier });
  await hubbub.chats.open(chat_id);
  assert.doesNotMatch(JSON.stringify([hubbub.state.chatList, [...hubbub.state.timelines]]), /a secret/);
});

scenario("what was neither handed on nor stored is not confirmed", async ({ ann, bob, eve, connect }) => {
  const [chatId, other] = [await ann.chatWith(bob), await ann.chatWith(eve)];
  await bob.say(chatId, "before the client");
  const { hubbub } = await connect(ann);
  const heard = hear(hubbub);
  const live = await bob.say(chatId, "live");
  const marker = await eve.say(other, "marker");
  await eventually(async () => assert.equal(await deliveredTo(ann, other), marker.seq));
  assert.deepEqual(heard, ["live", "marker"]);
  assert.ok((await deliveredTo(ann, chatId)) < live.seq - 1);
  await hubbub.chats.open(chatId);
  await eventually(async () => assert.equal(await deliveredTo(ann, chatId), live.seq));
});

scenario("what was stored is confirmed", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { seq } = await bob.say(chatId, "before the client");
  await connect(ann, { storage: memoryStorage() });
  await eventually(async () => assert.equal(await deliveredTo(ann, chatId), seq));
});

scenario("a chat that is past the replay limit is reloaded", async ({ ann, bob, connect, start }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  await (await connect(ann, { storage })).hubbub.close();
  for (const text of numbered(6)) await bob.say(chatId, text);
  const { hubbub } = await start(ann, () => {}, { storage, replayLimit: 5 });
  const heard = hear(hubbub);
  await hubbub.chats.open(chatId);
  await hubbub.ready();
  await assertEqualsFreshRead(hubbub, ann);
  assert.deepEqual(heard, []);
});

scenario("a message that a moved clock ended early comes back with the next sync", async ({ ann, bob, connect }) => {
  const [chat_id, storage] = [await ann.chatWith(bob), memoryStorage()];
  await bob.call("chat.update", { chat_id, disappear_seconds: 3600 });
  await bob.say(chat_id, "still alive");
  const first = await connect(ann, { storage });
  await first.hubbub.chats.open(chat_id);
  await first.hubbub.close();
  const marker = (await storage.list(ann.id)).find(({ client_id }) => client_id === "sync.last");
  await storage.put(ann.id, {
    client_id: "sync.last",
    value: { ...(marker?.value as object), clockOffset: 7_200_000 },
  });
  const { hubbub } = await connect(ann, { storage });
  await hubbub.chats.open(chat_id);
  await assertEqualsFreshRead(hubbub, ann);
});

scenario("a deleted account's name leaves the storage with its messages", async ({ ann, bob, connect }) => {
  const [chats, storage] = [[await ann.chatWith(bob), await bob.groupWith(ann)], memoryStorage()];
  await bob.call("user.update", { display_name: "Bartholomew" });
  for (const id of chats) await ann.say(id, "an answer", { reply_to_id: (await bob.say(id, "a question")).message_id });
  await connect(ann, { storage });
  await eventually(async () => assert.equal((await everythingIn(storage, ann)).split('"recent":{').length, 3));
  await admin.call("admin.user.delete", { user_id: bob.id });
  await eventually(async () => assert.doesNotMatch(await everythingIn(storage, ann), /a question|Bartholomew/));
});

scenario("signing out ends the login though the storage hangs, and says that it was not wiped", async (world) => {
  const storage = memoryStorage();
  const { hubbub } = await world.connect(world.ann, { storage });
  let resolve = () => {};
  const hanging = new Promise<void>((done) => {
    resolve = done;
  });
  storage.remove = () => hanging;
  await eventually(async () => assert.ok((await storage.list(world.ann.id)).length));
  await assert.rejects(hubbub.signOut(), /could not be wiped/);
  await assert.rejects(world.ann.call("chat.list"), { code: "unauthenticated" });
  resolve();
});
