import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { Api, type Chat, Hubbub, type HubbubOptions, type Message } from "@hubbub/sdk";
import { Network } from "./network.ts";

export const url = process.env.HUBBUB_URL ?? assert.fail("Run these through ./scripts/test tests/clients");
export const admin = new Api({ url, token: process.env.HUBBUB_ADMIN_KEY });
const DEADLINE_MS = 20_000;

/** Someone acting from another device, over plain HTTP. */
export class Person extends Api {
  readonly id: string;
  readonly token: string;

  constructor(id: string, token: string) {
    super({ url, token });
    this.id = id;
    this.token = token;
  }

  async chatWith(other: Person): Promise<string> {
    return (await this.call("chat.create", { chat_type: "private", member_ids: [other.id] })).chat_id;
  }

  async groupWith(...others: Person[]): Promise<string> {
    const member_ids = others.map(({ id }) => id);
    return (await this.call("chat.create", { chat_type: "group", title: "A group", member_ids })).chat_id;
  }

  say(chat_id: string, text: string, more = {}): Promise<Message> {
    return this.call("message.send", { chat_id, text, ...more });
  }

  async texts(chat_id: string): Promise<(string | null)[]> {
    return textsOf(await collect(this.items("message.list", { chat_id, after_seq: 0, limit: 200 })));
  }
}

export interface Device {
  hubbub: Hubbub;
  network: Network;
}

export interface World {
  ann: Person;
  bob: Person;
  eve: Person;
  /** A client that has caught up. */
  connect(person: Person, options?: Partial<HubbubOptions>): Promise<Device>;
  /** A client whose network `prepare` sets up before it first connects. */
  start(person: Person, prepare: (network: Network) => void, options?: Partial<HubbubOptions>): Promise<Device>;
}

export async function newPerson(): Promise<Person> {
  const { user, token } = await admin.call("admin.user.create", { username: `u${randomBytes(6).toString("hex")}` });
  return new Person(user.user_id, token);
}

/** Inside the folder that pytest gives the suite, and removes. */
export function newFolder(): Promise<string> {
  return mkdtemp(join(process.env.SCRATCH ?? assert.fail("SCRATCH is not set"), "storage-"));
}

/** A test with three new people. Its clients are closed afterwards, and may report no background error. */
export function scenario(name: string, body: (world: World) => Promise<void>): void {
  test(name, { timeout: 3 * DEADLINE_MS }, async (context) => {
    const devices: Device[] = [];
    const errors: unknown[] = [];
    context.after(async () => {
      for (const { hubbub, network } of devices) await hubbub.close().finally(() => network.close());
    });
    const start: World["start"] = async ({ id, token }, prepare, options) => {
      const network = await Network.to(url);
      prepare(network);
      const hubbub = new Hubbub({ url: network.url + network.prefix, token, userId: id, ...options });
      hubbub.on("error", (error) => errors.push(error));
      devices.push({ hubbub, network });
      return { hubbub, network };
    };
    const connect: World["connect"] = async (person, options) => {
      const device = await start(person, () => {}, options);
      await device.hubbub.ready();
      return device;
    };
    const [ann, bob, eve] = await Promise.all([newPerson(), newPerson(), newPerson()]);
    await body({ ann, bob, eve, connect, start });
    assert.deepEqual(errors, []);
  });
}

/** Repeats the assertions until they hold. */
export async function eventually(assertions: () => unknown): Promise<void> {
  for (const deadline = Date.now() + DEADLINE_MS; ; await setTimeout(20)) {
    try {
      await assertions();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export async function goOffline({ hubbub, network }: Device): Promise<void> {
  network.down();
  await hubbub.until((state) => state.connection === "offline");
}

export async function comeBack({ hubbub, network }: Device): Promise<void> {
  network.up();
  hubbub.reconnect();
  await hubbub.ready();
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

export function textsOf(messages: readonly Message[] = []): (string | null)[] {
  return messages.filter(({ message_type }) => message_type !== "system").map(({ text }) => text);
}

export function numbered(count: number): string[] {
  return Array.from({ length: count }, (_, at) => `message ${at}`);
}

export function idsOf({ chat_id, message_id }: Message) {
  return { chat_id, message_id };
}

/** Every field of every chat, and every message of the open ones. The client is asked to do nothing. */
export function assertEqualsFreshRead(hubbub: Hubbub, person: Person): Promise<void> {
  const withoutNullReaction = ({ my_reaction, ...message }: Message) => ({
    ...message,
    my_reaction: my_reaction ?? null,
  });
  return eventually(async () => {
    const chats: Chat[] = [];
    for (const archived of [false, true]) chats.push(...(await collect(person.items("chat.list", { archived }))));
    const { chatList, unreadTotal, timelines } = hubbub.state;
    assert.deepEqual(
      [...chatList.filter((chat) => !chat.archived), ...chatList.filter((chat) => chat.archived)],
      chats,
    );
    assert.equal(unreadTotal, (await person.call("chat.list")).unread_total);
    for (const [chat_id, { messages, hasOlder, loaded }] of timelines) {
      const after_seq = hasOlder ? (messages[0]?.seq ?? 1) - 1 : 0;
      const fresh = await collect(person.items("message.list", { chat_id, after_seq, limit: 200 }));
      assert.ok(loaded);
      assert.deepEqual(messages.map(withoutNullReaction), fresh.map(withoutNullReaction));
    }
  });
}
