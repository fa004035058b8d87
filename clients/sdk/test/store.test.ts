import assert from "node:assert/strict";
import { ticks } from "@hubbub/sdk";
import {
  admin,
  assertEqualsFreshRead,
  collect,
  comeBack,
  eventually,
  goOffline,
  idsOf,
  numbered,
  scenario,
  textsOf,
} from "./support/world.ts";

scenario("a snapshot never changes, and what is untouched keeps its identity", async ({ ann, bob, eve, connect }) => {
  const [busy, quiet] = [await ann.chatWith(bob), await eve.chatWith(bob)];
  await ann.say(busy, "first");
  const device = await connect(bob);
  const { hubbub } = device;
  await Promise.all([hubbub.chats.open(busy), hubbub.chats.open(quiet)]);
  const before = hubbub.getSnapshot();
  const copy = structuredClone(before);
  await ann.say(busy, "second");
  await goOffline(device);
  await comeBack(device);
  const after = hubbub.getSnapshot();
  assert.deepEqual(before, copy);
  assert.deepEqual(textsOf(after.timelines.get(busy)?.messages), ["first", "second"]);
  assert.equal(after.timelines.get(busy)?.messages[0], before.timelines.get(busy)?.messages[0]);
  assert.equal(after.timelines.get(quiet), before.timelines.get(quiet));
  assert.equal(after.chats.get(quiet), before.chats.get(quiet));
});

scenario("a chat is in the store as soon as its creation returns", async ({ ann, bob, connect }) => {
  const { hubbub, network } = await connect(ann);
  network.toClient = (packet) => (packet.startsWith('42["chat.entry"') ? undefined : packet);
  const { chat_id } = await hubbub.call("chat.create", { chat_type: "private", member_ids: [bob.id] });
  assert.equal(hubbub.state.chats.get(chat_id)?.peer?.user_id, bob.id);
});

scenario("history pages back, jumps, and pages forward to the live end", async ({ ann, bob, connect }) => {
  const chat_id = await ann.chatWith(bob);
  const { hubbub: sender } = await connect(ann);
  const sent = await Promise.all(numbered(230).map((text) => sender.call("message.send", { chat_id, text })));
  const { hubbub } = await connect(bob);
  const shown = () => {
    const { messages, hasOlder, hasNewer } = hubbub.state.timelines.get(chat_id) ?? assert.fail();
    return [textsOf(messages), hasOlder, hasNewer];
  };
  await hubbub.chats.open(chat_id);
  await Promise.all([hubbub.chats.loadOlder(chat_id), hubbub.chats.loadOlder(chat_id)]);
  assert.deepEqual(shown(), [numbered(230).slice(130), true, false]);

  await hubbub.chats.loadAround(chat_id, sent[59]?.seq ?? 0);
  await ann.say(chat_id, "message 230");
  await hubbub.until((state) => state.unreadTotal === 231);
  assert.deepEqual(shown(), [numbered(230).slice(10, 110), true, true]);
  await hubbub.chats.loadOlder(chat_id);
  for (let page = 0; page < 3; page++) await hubbub.chats.loadNewer(chat_id);
  assert.deepEqual(shown(), [numbered(231), false, false]);
  hubbub.chats.close(chat_id);
  assert.equal(hubbub.state.timelines.size, 0);
});

scenario("a timeline that could not load says why, and loads when it can", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  await ann.say(chatId, "waiting");
  const device = await connect(bob);
  const { hubbub } = device;
  await hubbub.chats.open("unknown");
  await goOffline(device);
  await hubbub.chats.open(chatId);
  assert.deepEqual(
    [...hubbub.state.timelines.values()].map(({ error }) => error?.code),
    ["not_found", "network"],
  );
  await comeBack(device);
  await eventually(() => assert.deepEqual(textsOf(hubbub.state.timelines.get(chatId)?.messages), ["waiting"]));
});

scenario("unread messages and mentions are counted from entries alone", async ({ ann, bob, connect }) => {
  const chatId = await ann.groupWith(bob);
  const { hubbub, network } = await connect(bob);
  await bob.say(chatId, "my own");
  await ann.say(chatId, "plain");
  const { seq } = await ann.say(chatId, "for Bob", { mention_ids: [bob.id] });
  await hubbub.until((state) => state.chats.get(chatId)?.head_seq === seq);
  const { unread_count, unread_mentions } = hubbub.state.chats.get(chatId) ?? assert.fail();
  assert.deepEqual([unread_count, unread_mentions, network.count("sync")], [2, 1, 1]);
});

scenario("a deleted message is neither unread nor the preview", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub } = await connect(bob);
  await ann.say(chatId, "kept");
  await ann.call("message.delete", idsOf(await ann.say(chatId, "deleted", { mention_ids: [bob.id] })));
  await assertEqualsFreshRead(hubbub, bob);
  const { unread_count, unread_mentions, last_message } = hubbub.state.chats.get(chatId) ?? assert.fail();
  assert.deepEqual([unread_count, unread_mentions, last_message?.text], [1, 0, "kept"]);
});

scenario(
  "ticks follow the slowest of the others, and a read made offline is not lost",
  async ({ ann, bob, eve, connect }) => {
    const group = await ann.groupWith(bob, eve);
    const { hubbub } = await connect(ann);
    const [reader, quiet] = [await connect(bob), await connect(eve, { acknowledge: false })];
    const message = await hubbub.outbox.send(group, "seen?");
    const shown = () => ticks(hubbub.state.chats.get(group) ?? assert.fail(), message);
    await reader.hubbub.until((state) => state.chats.get(group)?.delivered_seq === message.seq);
    await quiet.hubbub.until((state) => state.unreadTotal === 1);
    await goOffline(reader);
    reader.hubbub.chats.markRead(group);
    assert.deepEqual([reader.hubbub.state.unreadTotal, shown()], [0, "sent"]);
    quiet.hubbub.chats.markRead(group);
    await eventually(() => assert.equal(shown(), "delivered"));
    await comeBack(reader);
    await eventually(() => assert.equal(shown(), "read"));
    assert.equal(quiet.network.count("chat.delivered.many"), 0);
  },
);

scenario("typing is sent sparingly, and ends with the message", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const [writer, { hubbub }] = [await connect(ann), await connect(bob)];
  const isTyping = () => hubbub.state.typing.get(chatId)?.[0]?.user_id === ann.id;
  for (let key = 0; key < 30; key++) writer.hubbub.chats.setTyping(chatId);
  await hubbub.until(isTyping);
  assert.equal(writer.network.count("chat.typing"), 1);
  await writer.hubbub.outbox.send(chatId, "done");
  await hubbub.until((state) => state.unreadTotal === 1);
  assert.equal(hubbub.state.typing.size, 0);
});

scenario("presence covers peers unasked, and group members when watched", async ({ ann, bob, eve, connect }) => {
  await Promise.all([ann.chatWith(bob), eve.groupWith(bob)]);
  const [peer] = [await connect(ann), await connect(eve)];
  const device = await connect(bob);
  const statusOf = ({ id }: { id: string }) => device.hubbub.state.presence.get(id)?.status;
  await eventually(() => assert.deepEqual([statusOf(ann), statusOf(eve)], ["online", undefined]));
  device.hubbub.presence.watch([eve.id]);
  await eventually(() => assert.equal(statusOf(eve), "online"));
  await goOffline(device);
  await peer.hubbub.close();
  await comeBack(device);
  await eventually(() => assert.equal(statusOf(ann), "offline"));
});

scenario("notifications are confirmed, counted, paged and read", async ({ ann, bob, connect }) => {
  const notify = (text: string) =>
    admin.call("admin.notification.send", { user_id: bob.id, notification_type: "custom", text });
  const chatId = await ann.chatWith(bob);
  await Promise.all(numbered(35).map(notify));
  const device = await connect(bob);
  const { hubbub } = device;
  const assertCurrent = () =>
    eventually(async () => {
      const { items, unreadCount, hasMore } = hubbub.state.notifications;
      const fresh = await collect(bob.items("notification.list"));
      const gist = (list: typeof items) => list.map((item) => [item.notification_id, item.text, item.read_at !== null]);
      assert.deepEqual(gist(items), gist(hasMore ? fresh.slice(0, items.length) : fresh));
      assert.equal(unreadCount, (await bob.call("notification.count")).unread_count);
    });
  await hubbub.notifications.load();
  await hubbub.notifications.loadMore();
  const notification_id = (await notify("live")).notification_id ?? "";
  await eventually(async () => assert.ok((await bob.call("notification.delivery", { notification_id })).confirmed));
  await hubbub.until(({ notifications }) => notifications.unreadCount === 36 && notifications.items.length === 36);

  const message = await ann.say(chatId, "a typo");
  await hubbub.until(({ notifications }) => notifications.items[0]?.text.includes("a typo"));
  await ann.call("message.edit", { ...idsOf(message), text: "corrected" });
  await hubbub.notifications.markRead([notification_id]);
  await assertCurrent();
  await goOffline(device);
  await bob.call("notification.read", { all: true });
  await comeBack(device);
  await assertCurrent();
  assert.equal(hubbub.state.notifications.unreadCount, 0);
});

scenario("a call rings until it is declined, or found to be over", async ({ ann, bob, connect }) => {
  const chat_id = await ann.chatWith(bob);
  const [{ hubbub: caller }, device] = [await connect(ann), await connect(bob)];
  const { hubbub } = device;
  const ring = async () => {
    const { call_id } = await caller.call("call.start", { chat_id, call_type: "audio" });
    await hubbub.until((state) => state.incomingCalls[0]?.call_id === call_id);
    return call_id;
  };
  await hubbub.calls.decline(await ring());
  assert.deepEqual(hubbub.state.incomingCalls, []);

  const call_id = await ring();
  await goOffline(device);
  await caller.call("call.leave", { call_id });
  device.network.toClient = (packet) => (packet.startsWith('42["call.state"') ? undefined : packet);
  await comeBack(device);
  assert.deepEqual([hubbub.state.incomingCalls, hubbub.state.calls.size], [[], 0]);
  await assert.rejects(hubbub.calls.start(chat_id), { name: "NotSupportedError" });
});

scenario("a timeline holds 1,000 messages, and drops the far end", async ({ ann, bob, connect }) => {
  const [chatId, texts] = [await ann.chatWith(bob), numbered(1010)];
  const { hubbub } = await connect(ann);
  const held = () => {
    const { messages, hasOlder, hasNewer } = hubbub.state.timelines.get(chatId) ?? assert.fail("It is not open");
    return [messages.length, textsOf(messages).at(-1) === texts.at(-1), hasOlder, hasNewer];
  };
  await hubbub.chats.open(chatId);
  await Promise.all(texts.map((text) => hubbub.outbox.send(chatId, text)));
  assert.deepEqual(held(), [1000, true, true, false]);
  await hubbub.chats.loadOlder(chatId);
  assert.deepEqual(held(), [1000, false, false, true]);
  await hubbub.chats.loadNewer(chatId);
  assert.deepEqual(textsOf(hubbub.state.timelines.get(chatId)?.messages), texts.slice(10));
});

scenario("a refused read mark is asked for once, however often the app marks", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub, network } = await connect(bob);
  await ann.say(chatId, "unread");
  await hubbub.until((state) => state.unreadTotal === 1);
  network.toServer = (packet) => (packet.includes('"chat.read"') ? packet.replace(chatId, "0".repeat(24)) : packet);
  hubbub.chats.markRead(chatId);
  await hubbub.until((state) => state.unreadTotal === 1);
  hubbub.chats.markRead(chatId);
  assert.deepEqual([hubbub.state.unreadTotal, network.count("chat.read")], [1, 1]);
});
