import type { Report, UserCard, UserStanding } from "@hubbub/sdk";
import { Filter, ShieldCheck } from "lucide-preact";
import { useState } from "preact/hooks";
import { me } from "../account/session.ts";
import { call } from "../cache/mutations.ts";
import { usePaged } from "../cache/queries.ts";
import { rebased } from "../lib/changes.ts";
import { now } from "../lib/clock.ts";
import { ago, fullTime } from "../lib/format.ts";
import { nameOf } from "../lib/names.ts";
import { useKeptState } from "../lib/router.tsx";
import { Attachments } from "../media/attachments.tsx";
import { PersonRow } from "../people/person.tsx";
import { Button, Tabs } from "../ui/buttons.tsx";
import { confirmThen, FormDialog, openDialog } from "../ui/dialogs.tsx";
import { Field, GrowingText, Select } from "../ui/forms.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, PagedList } from "../ui/states.tsx";
import { toast } from "../ui/toasts.tsx";
import { REASONS } from "./report.tsx";

const STATUSES = [
  ["open", "Open"],
  ["removed", "Removed"],
  ["handled", "Handled"],
  ["dismissed", "Dismissed"],
] as const;
/** No event tells of a new report, or of what another moderator has settled. */
const POLL_MS = 5000;
const DAY_MS = 86_400_000;
const SANCTIONS = [
  [1, "Suspend for a day"],
  [7, "Suspend for a week"],
  [30, "Suspend for 30 days"],
  [Number.POSITIVE_INFINITY, "Ban"],
  [0, "Lift any suspension or ban"],
] as const;

function standingFor(days: number): Omit<UserStanding, "user_id"> {
  if (!days || !Number.isFinite(days)) return { standing: days ? "banned" : "active", until: null };
  return { standing: "suspended", until: new Date(now() + days * DAY_MS).toISOString() };
}

function StandingForm({ user: { user_id, display_name }, present }: { user: UserCard; present: UserStanding }) {
  // A preset would shorten a ban or a suspension for whoever only pressed Apply.
  const [days, setDays] = useState<number | null>(present.standing === "active" ? 1 : null);
  async function apply({ note }: Record<string, string>) {
    if (days === null) return;
    const { standing } = await call("moderation.standing.put", { user_id, ...standingFor(days), note: note || null });
    toast(`${display_name} is ${standing}`);
  }
  return (
    <FormDialog title={`${display_name}’s account`} action="Apply" disabled={days === null} onSubmit={apply}>
      <p class="soft">{`It is ${present.standing}${present.until ? ` until ${fullTime(present.until)}` : ""}.`}</p>
      <Select<number | null>
        label="Action"
        options={[[null, "Leave it as it is"], ...SANCTIONS]}
        value={days}
        onChange={setDays}
      />
      <Field label="Note for the audit log" name="note" />
    </FormDialog>
  );
}

async function editStanding(user: UserCard) {
  openDialog(<StandingForm user={user} present={await call("moderation.standing.get", { user_id: user.user_id })} />);
}

function WordFilter({ words }: { words: string[] }) {
  const [text, setText] = useState(words.join("\n"));
  async function save() {
    if (text === words.join("\n")) return;
    const typed = text.split("\n").flatMap((word) => word.trim() || []);
    await call("moderation.word.put", { words: rebased(words, typed, (await call("moderation.word.list")).words) });
  }
  return (
    <FormDialog title="Word filter" action="Save" onSubmit={save}>
      <p class="soft">Anything that holds one of these words or phrases is refused.</p>
      <GrowingText class="tall" label="One on each line" value={text} onChange={setText} />
    </FormDialog>
  );
}

function ReportCard({ report }: { report: Report }) {
  const { report_id, subject, target_type, text, custom, details, note } = report;
  const resolve = (action: "dismiss" | "handled" | "remove") => () =>
    call("moderation.report.resolve", { report_id, action });
  const consequence = target_type === "user" ? "The profile loses its picture and texts." : "It is erased for good.";
  return (
    <article class="card report" aria-label={`Report about ${nameOf(subject)}`}>
      <PersonRow
        user={subject}
        detail={`${target_type} · reported by ${nameOf(report.reporter)} ${ago(report.created_at)}`}
      >
        <span class="chip">{REASONS[report.reason]}</span>
      </PersonRow>
      {/* Not as links: a moderator should not be one click from what was reported. */}
      {text && (
        <blockquote class="rich" dir="auto">
          {text}
        </blockquote>
      )}
      {custom && (
        <blockquote class="rich code" aria-label="The app’s own data">
          {JSON.stringify(custom, null, 2)}
        </blockquote>
      )}
      <Attachments files={report.media} />
      {details && <p class="rich soft">Reporter: {details}</p>}
      {note && <p class="rich soft">Moderator: {note}</p>}
      <div class="line wrap">
        {report.status === "open" && (
          <>
            <Button
              needs="moderation.report.resolve"
              kind="danger"
              onClick={() => confirmThen("Remove it?", consequence, "Remove", resolve("remove"))}
            >
              Remove
            </Button>
            <Button needs="moderation.report.resolve" onClick={resolve("dismiss")}>
              Dismiss
            </Button>
            <Button needs="moderation.report.resolve" onClick={resolve("handled")}>
              Mark handled
            </Button>
          </>
        )}
        {!subject.deleted && (
          <Button needs={["moderation.standing.get", "moderation.standing.put"]} onClick={() => editStanding(subject)}>
            Suspend or ban
          </Button>
        )}
      </div>
    </article>
  );
}

function Queue() {
  const [status, setStatus] = useKeptState<Report["status"]>("report status", "open");
  const reports = usePaged("moderation.report.list", { status }, "reports", { refetchInterval: POLL_MS });
  return (
    <>
      <Tabs label="Which reports" options={STATUSES} value={status} onChange={setStatus} />
      <PagedList paged={reports} empty={<Empty icon={ShieldCheck} title="No reports here" />}>
        {(report) => <ReportCard key={report.report_id} report={report} />}
      </PagedList>
    </>
  );
}

export function Review() {
  const editWords = async () => openDialog(<WordFilter {...(await call("moderation.word.list"))} />);
  return (
    <Page
      title="Reports"
      back="/settings"
      actions={
        me().role && (
          <Button needs={["moderation.word.list", "moderation.word.put"]} icon={Filter} onClick={editWords}>
            Word filter
          </Button>
        )
      }
    >
      {me().role ? <Queue /> : <Empty icon={ShieldCheck} title="This page is for moderators" />}
    </Page>
  );
}
