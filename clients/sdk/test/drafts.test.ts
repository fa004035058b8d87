import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { draftOf, memoryStorage } from "@hubbub/sdk";
import { comeBack, eventually, goOffline, scenario } from "./support/world.ts";

scenario("a draft from another device outlasts what was sent or typed offline", async ({ ann, bob, eve, connect }) => {
  const [sentIn, typedIn] = [await ann.chatWith(bob), await ann.chatWith(eve)];
  const device = await connect(ann);
  const { drafts } = device.hubbub;
  await goOffline(device);
  drafts.update(sentIn, { text: "sent" });
  drafts.send(sentIn);
  drafts.update(typedIn, { text: "here" });
  for (const chat_id of [sentIn, typedIn]) await ann.call("chat.state.update", { chat_id, draft: "elsewhere" });
  await comeBack(device);
  await device.hubbub.until((state) => !state.drafts.size);
  const onServer = async (chat_id: string) => (await ann.call("chat.get", { chat_id })).draft;
  assert.deepEqual([await onServer(sentIn), await onServer(typedIn)], ["elsewhere", "elsewhere\nhere"]);
});

scenario("a change made before the storage is read adds to the stored draft", async ({ ann, bob, start }) => {
  const [chatId, storage] = [await ann.chatWith(bob), memoryStorage()];
  const offline = () =>
    start(ann, (network) => network.down(), {
      storage: { ...storage, list: async (id) => setTimeout(50, await storage.list(id)) },
    });
  for (const name of ["one", "two"]) {
    const { hubbub } = await offline();
    if (name === "one") hubbub.drafts.update(chatId, { text: "typed" });
    hubbub.drafts.attach(chatId, [new File([name], name)]);
    await hubbub.close();
  }
  const { hubbub } = await offline();
  await hubbub.until((state) => state.files.size === 2);
  const { text, files } = draftOf(hubbub.state, chatId);
  assert.deepEqual([text, files.map(({ name }) => name)], ["typed", ["one", "two"]]);
});

scenario("a detached file gives its upload back, and only what fits a draft is taken back", async (world) => {
  const { ann, bob, connect } = world;
  const chatId = await ann.chatWith(bob);
  const device = await connect(ann);
  const { hubbub } = device;
  hubbub.drafts.attach(chatId, [new Blob(["notes"])]);
  const [fileId] = await hubbub.until((state) => [...state.files].find(([, file]) => file.attachment));
  hubbub.drafts.detach(chatId, fileId);
  await eventually(async () => assert.deepEqual((await ann.call("media.list")).uploads, []));
  await goOffline(device);
  hubbub.outbox.send(chatId, { custom: { sticker: 1 } });
  hubbub.outbox.send(chatId, "words");
  assert.deepEqual(
    hubbub.state.outbox.map(({ client_id }) => hubbub.drafts.takeBack(client_id)),
    [false, true],
  );
  assert.deepEqual([hubbub.state.outbox.length, draftOf(hubbub.state, chatId).text], [1, "words"]);
});
