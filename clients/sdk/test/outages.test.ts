import assert from "node:assert/strict";
import type { Message } from "@hubbub/sdk";
import { assertEqualsFreshRead, eventually, goOffline, numbered, scenario, textsOf } from "./support/world.ts";

async function server(action: "kill" | "start" | "change-epoch"): Promise<void> {
  assert.ok((await fetch(`${process.env.CONTROL_URL}${action}`, { method: "POST" })).ok);
}

scenario("a server killed in mid-flow loses, doubles and reorders nothing", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  const [{ hubbub: sender }, { hubbub }] = [await connect(ann), await connect(bob)];
  const heard: Message[] = [];
  hubbub.on("message", (message) => heard.push(message));
  await Promise.all([sender.chats.open(chatId), hubbub.chats.open(chatId)]);
  const texts = numbered(200);
  const early = texts.slice(0, 190).map((text) => sender.outbox.send(chatId, text));
  await early[10];
  await server("kill");
  await sender.until((state) => state.connection === "offline");
  const late = texts.slice(190).map((text) => sender.outbox.send(chatId, text));
  await server("start");
  for (const client of [sender, hubbub]) client.reconnect();
  await Promise.all([...early, ...late]);
  await Promise.all([assertEqualsFreshRead(sender, ann), assertEqualsFreshRead(hubbub, bob)]);
  assert.deepEqual([await bob.texts(chatId), textsOf(heard)], [texts, texts]);
});

scenario("a new epoch drops every chat and loads it again", async ({ ann, bob, connect }) => {
  const chatId = await ann.chatWith(bob);
  await ann.say(chatId, "backed up");
  const { hubbub, network } = await connect(bob);
  await hubbub.chats.open(chatId);
  // What a restore takes away: the client holds an entry that the server does not.
  const message = { ...hubbub.state.chats.get(chatId)?.last_message, seq: 3, updated_seq: 3, text: "rolled back" };
  network.inject(`42${JSON.stringify(["chat.entry", { chat_id: chatId, seq: 3, kind: "message", message }])}`);
  const shown = () => textsOf(hubbub.state.timelines.get(chatId)?.messages);
  await eventually(() => assert.deepEqual(shown(), ["backed up", "rolled back"]));
  await goOffline({ hubbub, network });
  hubbub.chats.markRead(chatId);
  await server("kill");
  await server("change-epoch");
  await server("start");
  await ann.say(chatId, "in its place");
  network.up();
  hubbub.reconnect();
  await assertEqualsFreshRead(hubbub, bob);
  assert.deepEqual(shown(), ["backed up", "in its place"]);
  // The mark was for a message that is gone, not for the one that has its seq now.
  assert.equal(hubbub.state.unreadTotal, 2);
});
