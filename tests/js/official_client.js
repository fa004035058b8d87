// Drives the official client against a running server: node official_client.js URL MODE TOKEN TOKEN CHAT_ID
import assert from "node:assert/strict";
import { once } from "node:events";
import { io } from "socket.io-client";

const [url, mode, senderToken, readerToken, chat_id] = process.argv.slice(2);
const transports = mode === "upgrade" ? ["polling", "websocket"] : [mode];
const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));
const open = (token) => io(url, { auth: { token }, transports, upgrade: false, reconnection: false, forceNew: true });
const transportOf = (socket) => socket.io.engine.transport.name;

const refusal = await next(open("wrong"), "connect_error");
assert.equal(refusal.data.error.code, "unauthenticated");
assert.equal(refusal.data.code, "unauthenticated");

const [sender, reader] = [open(senderToken), open(readerToken)];
await Promise.all([next(sender, "connect"), next(reader, "connect")]);
assert.equal(transportOf(reader), transports[0]);

const received = [];
reader.on("chat.entry", (entry) => received.push(entry));
const sent = [];
const send = (text) => sent.push({ text, ack: sender.emitWithAck("message.send", { chat_id, client_id: `k${sent.length}`, text }) });

// More packets in one POST than python-engineio accepts by itself, with the polling separator among them.
for (let n = 0; n < 100; n++) send(`burst ${n} \u001e é😀`);
await sent.at(-1).ack;

if (mode === "upgrade") {
  // The client would upgrade at once by itself; starting its probe here puts the upgrade in mid-stream.
  const stream = setInterval(() => send("during the upgrade"), 1);
  await next(reader, "chat.entry");
  const before = received.length;
  await Promise.all(
    [sender, reader].map(({ io: { engine } }) => {
      engine._probe("websocket");
      return once(engine, "upgrade");
    }),
  );
  await next(reader, "chat.entry");
  clearInterval(stream);
  assert.ok(received.length > before);
}
assert.deepEqual([sender, reader].map(transportOf), [transports.at(-1), transports.at(-1)]);

send("😀".repeat(16000));
const acks = await Promise.all(sent.map(({ ack }) => ack));
while (received.length < acks.length) await next(reader, "chat.entry");
assert.deepEqual(acks.map(({ text, seq }) => [text, seq]), sent.map(({ text }, n) => [text, n + 2]));
assert.deepEqual(received.map(({ message }) => message), acks);

assert.equal((await sender.emitWithAck("no.such.operation", {})).error.code, "not_found");
assert.equal((await sender.emitWithAck("message.send", { chat_id, client_id: "s", text: "\ud800" })).error.code, "invalid");
assert.equal((await reader.emitWithAck("chat.list")).unread_total, acks.length);

// The server under test pings every second, and drops a client that does not answer.
for (let n = 0; n < 2; n++) await next(reader.io, "ping");
assert.ok(reader.connected);

const ended = next(reader, "disconnect");
assert.deepEqual(await reader.emitWithAck("auth.logout", {}), {});
assert.equal(await ended, "io server disconnect");
sender.close();
console.log(`${acks.length} messages over ${mode}`);
