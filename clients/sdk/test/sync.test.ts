import assert from "node:assert/strict";
import type { Message } from "@hubbub/sdk";
import {
  assertEqualsFreshRead,
  comeBack,
  eventually,
  goOffline,
  idsOf,
  numbered,
  scenario,
  textsOf,
} from "./support/world.ts";

scenario("500 messages arrive once and in order while the socket keeps breaking", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const [sender, { hubbub, network }] = [await connect(ann), await connect(bob)];
  const heard: Message[] = [];
  hubbub.on("message", (message) => heard.push(message) % 60 === 0 && network.cut());
  hubbub.subscribe(() => hubbub.state.connection === "offline" && hubbub.reconnect());
  await hubbub.chats.open(chatId);
  await Promise.all(numbered(500).map((text) => sender.hubbub.outbox.send(chatId, text)));
  await assertEqualsFreshRead(hubbub, bob);
  assert.deepEqual(textsOf(heard), numbered(500));
});

scenario("a gap is filled by asking for that chat alone, and a repeat is ignored", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub, network } = await connect(bob);
  const [heard, requests]: [Message[], string[]] = [[], []];
  hubbub.on("message", (message) => heard.push(message));
  network.toServer = (packet) => (requests.push(packet) ? packet : undefined);
  network.toClient = (packet) => {
    if (!packet.startsWith('42["chat.entry"')) return packet;
    if (packet.includes("message 0")) network.inject(packet);
    return packet.includes("message 1") ? undefined : packet;
  };
  for (const text of numbered(4)) await ann.say(chatId, text);
  await assertEqualsFreshRead(hubbub, bob);
  assert.deepEqual(textsOf(heard), numbered(4));
  assert.ok(requests.some((packet) => packet.includes('"only":true')));
});

scenario("a lost last entry is found after a resync", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub, network } = await connect(bob);
  network.toClient = (packet) => (packet.startsWith('42["chat.entry"') ? '42["resync",{}]' : packet);
  await ann.say(chatId, "lost on the way");
  await hubbub.until((state) => state.chats.get(chatId)?.last_message?.text === "lost on the way");
});

scenario("what changed while offline is caught up", async ({ ann, bob, eve, connect }) => {
  const [chatId, left, rejoined] = [await ann.chatWith(bob), await ann.groupWith(bob), await ann.groupWith(bob, eve)];
  const [edited, deleted, liked] = [
    await ann.say(chatId, "a"),
    await ann.say(chatId, "secret"),
    await ann.say(chatId, "c"),
  ];
  await bob.say(chatId, "a reply", { reply_to_id: deleted.message_id });
  await ann.say(rejoined, "from the first time");
  const device = await connect(bob);
  const { hubbub } = device;
  await Promise.all([chatId, left, rejoined].map((id) => hubbub.chats.open(id)));
  await goOffline(device);
  await ann.call("message.edit", { ...idsOf(edited), text: "edited" });
  await ann.call("message.delete", idsOf(deleted));
  await bob.call("message.react", { ...idsOf(liked), emoji: "👍" });
  await ann.call("message.react", { ...idsOf(liked), emoji: "🎉" });
  for (const chat_id of [left, rejoined]) await ann.call("chat.member.remove", { chat_id, user_id: bob.id });
  await ann.call("chat.member.add", { chat_id: rejoined, user_ids: [bob.id] });
  await eve.say(await eve.chatWith(bob), "in a new chat");
  const heard: Message[] = [];
  hubbub.on("message", (message) => heard.push(message));
  await comeBack(device);
  assert.deepEqual(textsOf(heard), ["in a new chat"]);
  await assertEqualsFreshRead(hubbub, bob);
  assert.deepEqual([...hubbub.state.timelines.keys()].sort(), [chatId, rejoined].sort());
  assert.doesNotMatch(JSON.stringify([...hubbub.state.timelines]), /secret|from the first time/);
});

scenario("more than a page behind, it is online only when it has everything", async ({ ann, bob, connect }) => {
  const chat_id = await ann.chatWith(bob);
  const [sender, device] = [await connect(ann), await connect(bob)];
  await device.hubbub.chats.open(chat_id);
  await goOffline(device);
  await Promise.all(numbered(520).map((text) => sender.hubbub.call("message.send", { chat_id, text })));
  await comeBack(device);
  assert.deepEqual(textsOf(device.hubbub.state.timelines.get(chat_id)?.messages), numbered(520));
  assert.equal(device.hubbub.state.unreadTotal, 520);
});

scenario("an answer that was overtaken does not undo what came since", async ({ ann, bob, connect }) => {
  const [chatId, group] = [await ann.chatWith(bob), await ann.groupWith(bob)];
  const first = await ann.say(chatId, "secret");
  const { hubbub, network } = await connect(bob);
  const late: string[] = [];
  network.toClient = (packet) => (/^43\d+\[.*"(messages|epoch)":/.test(packet) ? void late.push(packet) : packet);
  const opened = hubbub.chats.open(chatId);
  network.inject('42["resync",{}]');
  await eventually(() => assert.equal(late.length, 2));
  await ann.call("message.delete", idsOf(first));
  const { seq } = await ann.say(chatId, "newer");
  await ann.call("chat.member.remove", { chat_id: group, user_id: bob.id });
  await hubbub.until(({ chats }) => chats.get(chatId)?.head_seq === seq && !chats.has(group));
  network.toClient = (packet) => packet;
  for (const packet of late) network.inject(packet);
  await Promise.all([opened, hubbub.ready()]);
  assert.deepEqual(textsOf(hubbub.state.timelines.get(chatId)?.messages), [null, "newer"]);
  assert.deepEqual(
    [hubbub.state.chats.get(chatId)?.last_message?.text, hubbub.state.chats.has(group)],
    ["newer", false],
  );
  await assertEqualsFreshRead(hubbub, bob);
});

scenario("an entry of an unknown kind only advances the position", async ({ ann, bob, connect }) => {
  const chat_id = await ann.chatWith(bob);
  const { hubbub, network } = await connect(bob);
  const unknown = `42${JSON.stringify(["chat.entry", { chat_id, seq: 2, kind: "poll" }])}`;
  network.toClient = (packet) =>
    packet.startsWith('42["chat.entry"') && packet.includes("replaced") ? unknown : packet;
  network.inject('42["something.new",{}]');
  await ann.say(chat_id, "replaced");
  await ann.say(chat_id, "next");
  await hubbub.until((state) => state.chats.get(chat_id)?.last_message?.text === "next");
  assert.deepEqual([hubbub.state.unreadTotal, network.count("sync")], [1, 1]);
});

scenario("one's own delivered mark is known without the event that tells of it", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const { hubbub, network } = await connect(bob);
  network.toClient = (packet) => (packet.includes('"chat.marks"') ? undefined : packet);
  const { seq } = await ann.say(chatId, "hello");
  await eventually(() => assert.equal(hubbub.state.chats.get(chatId)?.delivered_seq, seq));
});
