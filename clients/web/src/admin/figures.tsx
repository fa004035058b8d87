import type { DayStats } from "@hubbub/sdk";
import { useFetched } from "../cache/queries.ts";
import { fileSize } from "../lib/format.ts";
import { useKeptState } from "../lib/router.tsx";
import { Select } from "../ui/forms.tsx";
import { Await } from "../ui/states.tsx";

const SPANS = [
  [7, "A week"],
  [30, "30 days"],
  [90, "90 days"],
  [365, "A year"],
] as const;
const inFull = (count: number) => count.toLocaleString();
const COLUMNS: [Exclude<keyof DayStats, "date">, string, (figure: number) => string][] = [
  ["active_users", "Active people", inFull],
  ["messages", "Messages", inFull],
  ["calls", "Calls", inFull],
  ["pushes", "Pushes", inFull],
  ["failed_pushes", "Failed pushes", inFull],
  ["database_bytes", "Database", fileSize],
  ["file_bytes", "Files", fileSize],
];

function Day({ day }: { day: DayStats }) {
  return (
    <tr>
      <th scope="row">{day.date}</th>
      {COLUMNS.map(([name, , format]) => (
        <td key={name}>{day[name] === null ? "–" : format(day[name])}</td>
      ))}
    </tr>
  );
}

export function DailyFigures() {
  const [days, setDays] = useKeptState<number>("admin days", 30);
  const stats = useFetched("admin.stats", { days });
  return (
    <>
      <Select<number> label="Span" options={SPANS} value={days} onChange={setDays} />
      <Await loaded={stats}>
        {({ days }) => (
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls sideways, by keyboard too
          <section class="card figures" aria-label="Daily figures" tabIndex={0}>
            <table>
              <thead>
                <tr>
                  <th scope="col">Day (UTC)</th>
                  {COLUMNS.map(([name, title]) => (
                    <th key={name} scope="col">
                      {title}
                    </th>
                  ))}
                </tr>
              </thead>
              <tbody>
                {days.map((day) => (
                  <Day key={day.date} day={day} />
                ))}
              </tbody>
            </table>
          </section>
        )}
      </Await>
    </>
  );
}
