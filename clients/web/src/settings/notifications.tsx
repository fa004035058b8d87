import type { Input, NotificationPreferences } from "@hubbub/sdk";
import { useState } from "preact/hooks";
import { live } from "../account/session.ts";
import { playsSounds } from "../activity/sounds.ts";
import { disablePush, enablePush, isPushOn, pushObstacle } from "../activity/web-push.ts";
import { call } from "../cache/mutations.ts";
import { useFetched } from "../cache/queries.ts";
import { changed } from "../lib/changes.ts";
import { asWords } from "../lib/format.ts";
import { isOffered } from "../lib/offered.ts";
import { Button } from "../ui/buttons.tsx";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Field, Select, Toggle } from "../ui/forms.tsx";
import { Section } from "../ui/page.tsx";
import { Await } from "../ui/states.tsx";

type Save = (changes: Input<"notification.preferences.update">) => Promise<unknown>;

const TOPICS = {
  Messages: ["message"],
  Calls: ["call_incoming", "call_missed"],
  "Mentions and tags": ["mention", "tag"],
  "Likes and comments": ["like", "comment"],
  "Followers and friends": ["follow", "follow_request", "follow_approved", "friend_request", "friend_accept"],
  Announcements: ["custom"],
};

type HoursProps = { hours: NotificationPreferences["quiet_hours"]; save: Save };

function EditQuietHours({ hours, save }: HoursProps) {
  const here = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const shown = hours ?? { start: "22:00", end: "07:00", time_zone: here };
  const [time_zone, setZone] = useState(shown.time_zone);
  async function submit({ start = "", end = "" }: Record<string, string>) {
    const edits = changed(hours ?? {}, { start, end, time_zone });
    if (!edits) return;
    const latest = (await call("notification.preferences.get")).quiet_hours;
    await save({ quiet_hours: { ...shown, ...latest, ...edits } });
  }
  const zones = [...new Set([shown.time_zone, here])].map((zone) => [zone, zone] as const);
  return (
    <FormDialog title="Quiet hours" action="Save" onSubmit={submit}>
      <div class="line">
        <Field label="From" name="start" type="time" defaultValue={shown.start} required />
        <Field label="Until" name="end" type="time" defaultValue={shown.end} required />
      </div>
      <Select label="Time zone" options={zones} value={time_zone} onChange={setZone} />
    </FormDialog>
  );
}

function QuietHours({ hours, save }: HoursProps) {
  const form = <EditQuietHours hours={hours} save={save} />;
  return (
    <div class="row">
      <span class="lines grow">
        Quiet hours
        <small>
          {hours
            ? `${hours.start} to ${hours.end}, ${hours.time_zone.replaceAll("_", " ")} time`
            : "Off. They silence alerts, such as overnight."}
        </small>
      </span>
      {hours && <Button onClick={() => save({ quiet_hours: null })}>Turn off</Button>}
      <Button onClick={() => openDialog(form)}>{hours ? "Change" : "Set"}</Button>
    </div>
  );
}

/** The server has no list of them, so these are the ones that the person has set or lately been sent. */
function Categories({ chosen, save }: { chosen: NotificationPreferences["categories"]; save: Save }) {
  const received = live("notifications").items.flatMap(({ category }) => category ?? []);
  return [...new Set([...Object.keys(chosen), ...received])]
    .sort()
    .map((name) => (
      <Toggle
        key={name}
        label={`Announcements: ${asWords(name)}`}
        value={chosen[name] !== false}
        onChange={(on) => save({ categories: { [name]: on } })}
      />
    ));
}

function ThisDevice() {
  const server = useFetched("device.push_settings", {}).value;
  const key = server?.web_push_public_key;
  const obstacle = server && pushObstacle(key);
  const setSounds = (on: boolean) => {
    playsSounds.value = on;
  };
  return (
    <Section title="Notifications on this device">
      {isOffered(["device.push_settings", isPushOn.value ? "device.delete" : "device.put"]) && (
        <Toggle
          label="Push notifications"
          hint={obstacle || "Hear of messages and calls while Hubbub is closed."}
          value={isPushOn.value && !obstacle}
          disabled={!key || !!obstacle}
          onChange={(on) => (on && key ? enablePush(key) : disablePush())}
        />
      )}
      <Toggle label="Message sounds" value={playsSounds.value} onChange={setSounds} />
    </Section>
  );
}

export function NotificationSettings() {
  const preferences = useFetched("notification.preferences.get", {});
  const save: Save = (changes) => call("notification.preferences.update", changes);
  return (
    <>
      <ThisDevice />
      <Section
        needs={["notification.preferences.get", "notification.preferences.update"]}
        title="Alerts on all your devices"
      >
        <Await loaded={preferences}>
          {({ push, categories, show_previews, quiet_hours }) => (
            <>
              {Object.entries(TOPICS).map(([label, types]) => (
                <Toggle
                  key={label}
                  label={label}
                  value={types.some((type) => push[type])}
                  onChange={(on) => save({ push: Object.fromEntries(types.map((type) => [type, on])) })}
                />
              ))}
              {push.custom && <Categories chosen={categories} save={save} />}
              <Toggle
                label="Show the text of messages"
                value={show_previews}
                onChange={(on) => save({ show_previews: on })}
              />
              <QuietHours hours={quiet_hours} save={save} />
            </>
          )}
        </Await>
      </Section>
    </>
  );
}
