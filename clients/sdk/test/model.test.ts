import assert from "node:assert/strict";
import { HubbubError, type Message } from "@hubbub/sdk";
import { assertEqualsFreshRead, idsOf, scenario } from "./support/world.ts";

const SEEDS = process.env.SEEDS?.split(",").map(Number) ?? [1, 2];
const ROUNDS = 4;
const STEPS_PER_ROUND = 45;

function generator(seed: number): () => number {
  let state = seed * 7919;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}

for (const seed of SEEDS) {
  scenario(`after random changes and faults the store equals a fresh read (seed ${seed})`, async (world) => {
    const { ann, bob, eve } = world;
    const random = generator(seed);
    const pick = <T>(items: readonly T[]) => items[Math.floor(random() * items.length)] as T;
    const people = [ann, bob, eve];
    const chats = [await ann.chatWith(bob), await ann.groupWith(bob, eve), await ann.groupWith(bob)];
    const messages: Message[] = [await ann.say(pick(chats), "first")];
    const recent = () => pick(messages.slice(-6));
    const authorOf = (message: Message) => people.find(({ id }) => id === message.sender.user_id) ?? ann;
    const { hubbub, network } = await world.connect(bob);
    hubbub.subscribe(() => hubbub.state.connection === "offline" && hubbub.reconnect());
    const say = async (chatId: string, more = {}) => messages.push(await pick(people).say(chatId, `${random()}`, more));
    const steps: ((message: Message) => unknown)[] = [
      () => say(pick(chats)),
      () => say(pick(chats)),
      () => say(pick(chats), { mention_ids: [bob.id] }),
      (message) => say(message.chat_id, { reply_to_id: message.message_id }),
      async () => messages.push(await hubbub.outbox.send(pick(chats), "from the outbox")),
      (message) => authorOf(message).call("message.edit", { ...idsOf(message), text: `edited ${random()}` }),
      (message) => authorOf(message).call("message.delete", idsOf(message)),
      (message) => pick(people).call("message.react", { ...idsOf(message), emoji: pick(["👍", "🎉"]) }),
      (message) => pick(people).call("message.unreact", idsOf(message)),
      (message) => ann.call("message.pin", idsOf(message)),
      ({ chat_id, seq }) => pick(people).call("chat.read", { chat_id, seq }),
      ({ chat_id, seq }) => pick(people).call("chat.delivered", { chat_id, seq }),
      ({ chat_id, seq }) => hubbub.chats.markRead(chat_id, pick([seq, undefined])),
      () => bob.call("chat.state.update", { chat_id: pick(chats), [pick(["pinned", "archived"])]: random() < 0.5 }),
      () => ann.call("chat.update", { chat_id: pick(chats), title: `title ${random()}` }),
      () =>
        ann.call("chat.member.update", {
          chat_id: pick(chats),
          user_id: bob.id,
          role: pick(["admin", "member"] as const),
        }),
      () => random() < 0.5 && ann.call("chat.member.remove", { chat_id: pick(chats), user_id: pick([bob, eve]).id }),
      () => ann.call("chat.member.add", { chat_id: pick(chats), user_ids: [bob.id, eve.id] }),
      () => ann.call(pick(["user.block", "user.unblock", "user.unblock"] as const), { user_id: bob.id }),
      () => hubbub.chats.open(pick(chats)),
      () => hubbub.chats.close(pick(chats)),
      () => network.cut(),
    ];
    const step = async () => {
      try {
        await pick(steps)(recent());
      } catch (error) {
        assert.ok(error instanceof HubbubError && error.code !== "internal", String(error));
      }
    };
    for (let round = 0; round < ROUNDS; round++) {
      for (let done = 0; done < STEPS_PER_ROUND; done += 3) await Promise.all([step(), step(), step()]);
      const joined = (await bob.call("sync")).chats.map(({ chat }) => chat.chat_id);
      for (const chatId of chats) {
        if (joined.includes(chatId))
          await hubbub.until((state) => state.chats.has(chatId)).then(() => hubbub.chats.open(chatId));
        else hubbub.chats.close(chatId);
      }
      await assertEqualsFreshRead(hubbub, bob);
    }
  });
}
