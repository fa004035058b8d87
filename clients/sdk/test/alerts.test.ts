import assert from "node:assert/strict";
import { alertText, type Input, mayRing } from "@hubbub/sdk";
import { scenario } from "./support/world.ts";

scenario("an alert follows the preferences as a push does", async ({ ann, bob, connect }) => {
  const chat_id = await bob.groupWith(ann);
  const { hubbub } = await connect(ann);
  await bob.say(chat_id, "a secret", { mention_ids: [ann.id] });
  const mention = await hubbub.until((state) => state.notifications.items[0]);
  const defaults = await ann.call("notification.preferences.get");
  const chat = hubbub.state.chats.get(chat_id);
  const now = Date.parse("2027-01-04T23:30:00Z");
  const setting = (changes: Input<"notification.preferences.update">, isMuted = false) => ({
    preferences: { ...defaults, ...(changes as object) },
    chat: chat && { ...chat, muted_until: isMuted ? "2099-01-01T00:00:00Z" : null },
    now,
  });
  const quiet = (time_zone: string) => ({ quiet_hours: { start: "22:00", end: "00:15", time_zone } });

  assert.equal(alertText(mention, setting({})), mention.text);
  assert.equal(alertText(mention, setting({ show_previews: false })), mention.text.replace("a secret", "New message"));
  assert.equal(alertText(mention, setting({ push: { mention: false } })), mention.text);
  assert.equal(alertText(mention, setting({ push: { mention: false, message: false } })), null);
  assert.equal(alertText(mention, setting({}, true)), mention.text);
  assert.equal(alertText(mention, setting({ mentions_in_muted_chats: false }, true)), null);
  assert.equal(alertText(mention, setting(quiet("UTC"))), null);
  assert.equal(alertText(mention, setting(quiet("Europe/Berlin"))), mention.text);
  const rings = [{}, quiet("UTC"), { ...quiet("UTC"), calls_in_quiet_hours: true }, { push: { call_incoming: false } }];
  assert.deepEqual(
    rings.map((changes) => mayRing(setting(changes))),
    [true, false, true, false],
  );
});
