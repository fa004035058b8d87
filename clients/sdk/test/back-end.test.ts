import assert from "node:assert/strict";
import { alertText, HubbubError } from "@hubbub/sdk";
import { admin, assertEqualsFreshRead, comeBack, goOffline, scenario, textsOf } from "./support/world.ts";

scenario("the back end acts as someone, by its own id, and filters by custom", async ({ ann }) => {
  const external_id = `客 ${ann.id}/%`;
  await admin.call("admin.user.update", { user_id: ann.id, external_id });
  const asAnn = admin.actingAs(`ext:${external_id}`);
  const post = await asAnn.call("post.create", { custom: { km: 5 } });
  await asAnn.call("post.create", { custom: { km: 6 } });
  assert.deepEqual((await ann.call("post.list", { user_id: "me", custom: { km: 5 } })).posts, [post]);
  const hasId = (error: unknown) => error instanceof HubbubError && !!error.requestId;
  await assert.rejects(admin.call("chat.list"), hasId);
});

scenario("a newcomer reads the history, and gets events only from each joining", async ({ ann, bob, connect }) => {
  const { chat_id } = await admin.call("admin.chat.create", {
    chat_type: "group",
    member_ids: [ann.id],
    history: "all",
  });
  await ann.say(chat_id, "before");
  const device = await connect(bob);
  const { hubbub } = device;
  const heard: (string | null)[] = [];
  hubbub.on("message", ({ text }) => heard.push(text));
  const join = () => admin.call("admin.chat.member.add", { chat_id, user_ids: [bob.id] });

  await goOffline(device);
  await join();
  await ann.say(chat_id, "first");
  await comeBack(device);
  await hubbub.until(({ chatList }) => chatList[0]?.last_message?.text === "first" && heard.length === 1);
  await admin.call("admin.chat.member.remove", { chat_id, user_id: bob.id });
  await hubbub.until(({ chatList }) => !chatList.length);
  await ann.say(chat_id, "between");
  await join();
  await admin.call("admin.chat.update", { chat_id, custom: { state: "sold" } });
  await admin.call("admin.message.send", { chat_id, text: "Sold", notify: true });
  await hubbub.until(({ chatList }) => chatList[0]?.unread_count === 1 && heard.length === 2);
  assert.deepEqual([heard, hubbub.state.chatList[0]?.custom], [["first", "Sold"], { state: "sold" }]);
  await hubbub.chats.open(chat_id);
  const messages = hubbub.state.timelines.get(chat_id)?.messages.filter(({ message_type }) => message_type === "text");
  assert.deepEqual(textsOf(messages), ["before", "first", "between"]);
  await assertEqualsFreshRead(hubbub, bob);
  await admin.call("admin.chat.delete", { chat_id });
  await hubbub.until(({ chatList }) => !chatList.length);
});

scenario("an alert has its title, and keeps to its category", async ({ ann }) => {
  await admin.call("admin.notification.send", { user_id: ann.id, title: "Sale", text: "Half off", category: "offers" });
  const [notification] = (await ann.call("notification.list")).notifications;
  assert.ok(notification);
  const said = async (offers: boolean) => {
    const preferences = await ann.call("notification.preferences.update", { categories: { offers } });
    return alertText(notification, { preferences, chat: undefined, now: Date.now() });
  };
  assert.deepEqual([await said(true), await said(false)], ["Sale: Half off", null]);
});
