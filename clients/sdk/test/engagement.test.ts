import assert from "node:assert/strict";
import { mock } from "node:test";
import type { EngagementEvent } from "@hubbub/sdk";
import { comeBack, eventually, goOffline, scenario } from "./support/world.ts";

scenario("engagement is added up, waits out an outage, and goes in batches", async ({ ann, bob, connect }) => {
  const { post_id } = await bob.call("post.create", { caption: "Look" });
  const device = await connect(ann);
  const { engagement } = device.hubbub;
  const calls = mock.method(device.hubbub, "call").mock;
  const reports = () => calls.calls.filter(({ arguments: [name] }) => name === "engagement.report");
  const batches = () => reports().map(({ arguments: [, input] }) => (input as { events: EngagementEvent[] }).events);
  await goOffline(device);
  for (const milliseconds of [1500, Number.NaN, 2500]) {
    engagement.shown(post_id);
    engagement.spent(post_id, "dwell", milliseconds);
  }
  for (let number = 0; number < 200; number++) engagement.shown(`gone-${number}`);
  await comeBack(device);
  await eventually(() =>
    assert.deepEqual(
      batches().map(({ length }) => length),
      [200, 2],
    ),
  );
  assert.deepEqual(await Promise.all(reports().map(({ result }) => result)), [{}, {}]);
  assert.deepEqual(batches()[0]?.slice(0, 2), [
    { post_id, type: "impression" },
    { post_id, type: "dwell", duration_ms: 4000 },
  ]);
});
