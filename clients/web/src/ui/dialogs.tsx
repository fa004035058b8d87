import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { useLocation } from "preact-iso/router";
import { addSpareEntry, handleBack, noteEntry } from "../lib/back-button.ts";
import { revisits } from "../lib/router.tsx";
import { askBeforeClosing } from "../lib/unsaved.ts";
import { Button } from "./buttons.tsx";
import { Form } from "./forms.tsx";

interface Layer {
  readonly id: number;
  readonly content: ComponentChildren;
  readonly close: () => void;
  /** Whether closing it would lose something that the person has entered. */
  hasWork: () => boolean;
}

const stack = signal<Layer[]>([]);
const Within = createContext<Layer>({ id: 0, content: null, close() {}, hasWork: () => false });
let lastId = 0;

export const useClose = () => useContext(Within).close;

/** Whether another dialog lies over the one that this component is in. */
export const useIsCovered = () => useContext(Within) !== stack.value.at(-1);

export function openDialog(content: ComponentChildren) {
  const id = ++lastId;
  const close = () => {
    stack.value = stack.value.filter((other) => other.id !== id);
  };
  stack.value = [...stack.value, { id, content, close, hasWork: () => false }];
  addSpareEntry();
}

/** Closes it, unless that would lose work. Then it asks. */
function dismiss(layer: Layer) {
  if (!layer.hasWork()) return layer.close();
  openDialog(
    <FormDialog title="Discard this?" action="Discard" cancel="Keep editing" danger onSubmit={layer.close}>
      <p class="soft">What you have entered will be lost.</p>
    </FormDialog>,
  );
}

function useDismiss() {
  const layer = useContext(Within);
  return () => dismiss(layer);
}

askBeforeClosing(() => stack.peek().some((layer) => layer.hasWork()));
handleBack(() => {
  const before = stack.peek();
  for (const top of before.slice(-1)) dismiss(top);
  return { before: before.length, after: stack.peek().length };
});

export function Dialogs() {
  useLayoutEffect(() => {
    stack.value = stack.peek().filter((layer) => layer.hasWork());
    noteEntry();
  }, [useLocation().url, revisits.value]);
  return stack.value.map((layer) => (
    <Within.Provider key={layer.id} value={layer}>
      {layer.content}
    </Within.Provider>
  ));
}

interface Work {
  /** What is typed into its fields is work. */
  holdsWork?: boolean;
  /** Given by a dialog that knows better than its fields whether it has any. */
  hasWork?: boolean;
}

interface ModalProps extends Work {
  label: string;
  class: string;
  /** What it returns is called when the dialog closes. */
  onOpen?: (dialog: HTMLDialogElement) => () => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  children: ComponentChildren;
}

/** The browser's own modal dialog, which keeps the focus inside and gives it back. */
export function Modal({ label, holdsWork, hasWork, onOpen, onKeyDown, ...props }: ModalProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const opened = useRef(onOpen);
  const typedInto = useRef(new Set<HTMLInputElement>());
  const layer = useContext(Within);
  const isChanged = (field: HTMLInputElement) => field.isConnected && field.value !== field.defaultValue;
  layer.hasWork = () => hasWork ?? (!!holdsWork && [...typedInto.current].some(isChanged));
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    dialog.querySelector<HTMLElement>(".dialog-body :is(textarea, input:not([type=checkbox], [type=file]))")?.focus();
    const end = opened.current?.(dialog);
    // A phone's Back closes it without a key, and may not be refused.
    const onClose = () => {
      if (layer.hasWork()) dialog.showModal();
      dismiss(layer);
    };
    dialog.addEventListener("close", onClose);
    return () => {
      dialog.removeEventListener("close", onClose); // one dialog may be giving way to another in the same place
      end?.();
      dialog.close();
    };
  }, [layer]);
  function closeIfOutside(event: MouseEvent) {
    if (event.target !== ref.current || !ref.current) return;
    const { left, right, top, bottom } = ref.current.getBoundingClientRect();
    if (event.x < left || event.x > right || event.y < top || event.y > bottom) dismiss(layer);
  }
  function takeKey(event: KeyboardEvent) {
    if (event.key !== "Escape" || event.isComposing || event.defaultPrevented) return onKeyDown?.(event);
    event.preventDefault();
    dismiss(layer);
  }
  function noteInput({ target }: Event) {
    const field = target as HTMLInputElement;
    if (field.matches("textarea, input:not([type=search])")) typedInto.current.add(field);
  }
  return (
    <dialog
      ref={ref}
      tabIndex={-1}
      class={props.class}
      aria-label={label}
      onClick={closeIfOutside}
      onKeyDown={takeKey}
      onInput={noteInput}
    >
      {props.children}
    </dialog>
  );
}

export function Dialog({ title, children, ...work }: Work & { title: string; children: ComponentChildren }) {
  return (
    <Modal label={title} class="dialog" {...work}>
      <header>
        <h2>{title}</h2>
        <Button icon={X} label="Close" onClick={useDismiss()} />
      </header>
      <div class="dialog-body">{children}</div>
    </Modal>
  );
}

interface FormDialogProps {
  title: string;
  action: string;
  cancel?: string;
  danger?: boolean;
  disabled?: boolean;
  hasWork?: boolean;
  footer?: ComponentChildren;
  onSubmit: (fields: Record<string, string>) => unknown;
  children: ComponentChildren;
}

/** Closes once `onSubmit` has succeeded. */
export function FormDialog({ title, hasWork, onSubmit, children, ...form }: FormDialogProps) {
  const close = useClose();
  async function submit(fields: Record<string, string>) {
    await onSubmit(fields);
    close();
  }
  return (
    <Dialog title={title} holdsWork={!form.danger} hasWork={hasWork}>
      <Form {...form} onSubmit={submit} onCancel={useDismiss()}>
        {children}
      </Form>
    </Dialog>
  );
}

export function confirmThen(title: string, consequence: string, action: string, run: () => unknown) {
  openDialog(
    <FormDialog title={title} action={action} danger onSubmit={run}>
      <p class="soft">{consequence}</p>
    </FormDialog>,
  );
}
