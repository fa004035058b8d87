import type { Report } from "@hubbub/sdk";
import { Flag } from "lucide-preact";
import { useState } from "preact/hooks";
import { call } from "../cache/mutations.ts";
import { FormDialog, openDialog } from "../ui/dialogs.tsx";
import { GrowingText, Select } from "../ui/forms.tsx";
import { toast } from "../ui/toasts.tsx";

type Target = Pick<Report, "target_type" | "target_id">;

export const REASONS: Record<Report["reason"], string> = {
  spam: "Spam",
  harassment: "Harassment",
  hate: "Hate",
  violence: "Violence",
  sexual: "Sexual content",
  self_harm: "Self-harm",
  impersonation: "Impersonation",
  illegal: "Something illegal",
  other: "Something else",
};

function ReportForm(target: Target) {
  const [reason, setReason] = useState<Report["reason"]>("spam");
  const [details, setDetails] = useState("");
  async function send() {
    await call("report.create", { ...target, reason, details: details.trim() || null });
    toast("Thank you. A moderator will look at it.");
  }
  return (
    <FormDialog title={`Report this ${target.target_type}`} action="Report" onSubmit={send}>
      <p class="soft">Moderators get a copy, and see that it came from you. The person you report is not told.</p>
      <Select
        label="Reason"
        options={Object.entries(REASONS) as [Report["reason"], string][]}
        value={reason}
        onChange={setReason}
      />
      <GrowingText class="tall" label="Anything to add?" value={details} onChange={setDetails} />
    </FormDialog>
  );
}

export const reportItem = (target_type: Target["target_type"], target_id: string) => ({
  label: "Report",
  icon: Flag,
  danger: true,
  needs: "report.create" as const,
  run: () => openDialog(<ReportForm target_type={target_type} target_id={target_id} />),
});
