import { HubbubError } from "@hubbub/sdk";
import { Search } from "lucide-preact";
import type { ComponentChildren, InputHTMLAttributes, Ref, TextareaHTMLAttributes } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { explain } from "../lib/errors.ts";
import { Button } from "./buttons.tsx";
import { attempt } from "./toasts.tsx";

interface FormProps {
  action: string;
  cancel?: string;
  /** Stays in view beside the buttons. */
  footer?: ComponentChildren;
  danger?: boolean;
  disabled?: boolean;
  onSubmit: (fields: Record<string, string>) => unknown;
  onCancel?: () => void;
  children: ComponentChildren;
}

export function Form({ action, cancel = "Cancel", footer, danger, disabled, onSubmit, onCancel, children }: FormProps) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState("");
  async function submit(event: SubmitEvent) {
    event.preventDefault();
    if (busy || disabled) return;
    const form = event.currentTarget as HTMLFormElement;
    const fields = Object.fromEntries(new FormData(form));
    setBusy(true);
    setProblem("");
    try {
      await onSubmit(fields as Record<string, string>);
    } catch (error) {
      const field = error instanceof HubbubError && error.field && form.elements.namedItem(error.field);
      if (field instanceof HTMLInputElement) field.focus();
      setProblem(explain(error));
    }
    setBusy(false);
  }
  return (
    <form class="form" onSubmit={submit}>
      {children}
      <div class="form-actions">
        {problem && (
          <p class="problem" role="alert">
            {problem}
          </p>
        )}
        {footer && <div class="form-footer">{footer}</div>}
        {onCancel && <Button onClick={onCancel}>{cancel}</Button>}
        <Button submit kind={danger ? "danger" : "primary"} busy={busy} disabled={disabled}>
          {action}
        </Button>
      </div>
    </form>
  );
}

type FieldProps = { label: string; hint?: string; type?: "password" | "date" | "time" } & Pick<
  InputHTMLAttributes<HTMLInputElement>,
  | "name"
  | "defaultValue"
  | "value"
  | "onInput"
  | "required"
  | "minLength"
  | "autocomplete"
  | "autocapitalize"
  | "placeholder"
>;

export function Field({ label, hint, ...input }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      <input id={id} dir="auto" aria-describedby={hint && `${id}-hint`} {...(input as object)} />
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function SearchBox({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <label class="search-box">
      <Search />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={200}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
      />
    </label>
  );
}

type GrowingProps = {
  label: string;
  value: string;
  onChange: (text: string) => void;
  box?: Ref<HTMLTextAreaElement>;
} & Pick<
  TextareaHTMLAttributes<HTMLTextAreaElement>,
  "onKeyDown" | "onPaste" | "placeholder" | "class" | "aria-controls" | "aria-activedescendant"
>;

/** A text box as tall as its text. */
export function GrowingText({ label, value, onChange, box, ...rest }: GrowingProps) {
  const wrapper = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => wrapper.current?.setAttribute("data-text", value), [value]);
  return (
    <div ref={wrapper} class="growing">
      <textarea
        ref={box}
        rows={1}
        dir="auto"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
        {...rest}
      />
    </div>
  );
}

interface SettingProps<T> {
  label: string;
  hint?: string;
  value: T;
  disabled?: boolean;
  onChange: (value: T) => unknown;
}

/** Shows a choice at once, and goes back to the real value if saving it fails. */
function useChoice<T>({ value, onChange }: SettingProps<T>) {
  const [saving, setSaving] = useState<{ value: T }>();
  async function choose(next: T) {
    const mine = { value: next };
    setSaving(mine);
    await attempt(() => onChange(next));
    setSaving((latest) => (latest === mine ? undefined : latest));
  }
  return [saving ? saving.value : value, choose] as const;
}

function SettingRow({
  id,
  label,
  hint,
  children,
}: {
  id: string;
  label: string;
  hint?: string;
  children: ComponentChildren;
}) {
  return (
    <div class="setting">
      <div>
        <label for={id}>{label}</label>
        {hint && <small id={`${id}-hint`}>{hint}</small>}
      </div>
      {children}
    </div>
  );
}

export function Toggle(props: SettingProps<boolean>) {
  const [on, choose] = useChoice(props);
  const id = useId();
  return (
    <SettingRow id={id} label={props.label} hint={props.hint}>
      <input
        id={id}
        type="checkbox"
        role="switch"
        aria-checked={on}
        aria-describedby={props.hint && `${id}-hint`}
        checked={on}
        disabled={props.disabled}
        onChange={() => choose(!on)}
      />
    </SettingRow>
  );
}

export function Select<T>(props: SettingProps<T> & { options: readonly (readonly [T, string])[] }) {
  const [chosen, choose] = useChoice(props);
  const id = useId();
  const pick = (option?: readonly [T, string]) => option && choose(option[0]);
  return (
    <SettingRow id={id} label={props.label} hint={props.hint}>
      <select
        id={id}
        value={String(chosen)}
        disabled={props.disabled}
        onChange={(event) => pick(props.options[event.currentTarget.selectedIndex])}
      >
        {props.options.map(([option, name]) => (
          <option key={String(option)} value={String(option)}>
            {name}
          </option>
        ))}
      </select>
    </SettingRow>
  );
}
