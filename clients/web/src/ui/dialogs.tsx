import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { address } from "../lib/router.ts";
import { Button } from "./buttons.tsx";
import { Form } from "./forms.tsx";

const stack = signal<{ id: number; close: () => void; content: ComponentChildren }[]>([]);
const Closing = createContext(() => {});
let lastId = 0;

export const useClose = () => useContext(Closing);

/** Whether another dialog lies over the one that this component is in. */
export const useIsCovered = () => useClose() !== stack.value.at(-1)?.close;

export function openDialog(content: ComponentChildren) {
  const id = ++lastId;
  const close = () => {
    stack.value = stack.value.filter((other) => other.id !== id);
  };
  stack.value = [...stack.value, { id, close, content }];
}

export function closeDialogs() {
  stack.value = [];
}
address.subscribe(closeDialogs);

export function Dialogs() {
  return stack.value.map(({ id, close, content }) => (
    <Closing.Provider key={id} value={close}>
      {content}
    </Closing.Provider>
  ));
}

interface ModalProps {
  label: string;
  class: string;
  /** A stray click outside must not throw away what has been typed. */
  holdsWork?: boolean;
  onOpen?: (dialog: HTMLDialogElement) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  children: ComponentChildren;
}

/** The browser's own modal dialog, which keeps the focus inside, closes on Escape and gives the focus back. */
export function Modal({ label, holdsWork, onOpen, onKeyDown, ...props }: ModalProps) {
  const ref = useRef<HTMLDialogElement>(null);
  const opened = useRef(onOpen);
  const close = useClose();
  useLayoutEffect(() => {
    const dialog = ref.current;
    if (!dialog) return;
    dialog.showModal();
    dialog.querySelector<HTMLElement>(".dialog-body :is(textarea, input:not([type=checkbox], [type=file]))")?.focus();
    opened.current?.(dialog);
    dialog.addEventListener("close", close);
    return () => {
      dialog.removeEventListener("close", close); // one dialog may be giving way to another in the same place
      dialog.close();
    };
  }, [close]);
  function closeIfOutside(event: MouseEvent) {
    if (holdsWork || event.target !== ref.current || !ref.current) return;
    const { left, right, top, bottom } = ref.current.getBoundingClientRect();
    if (event.x < left || event.x > right || event.y < top || event.y > bottom) close();
  }
  return (
    <dialog
      ref={ref}
      tabIndex={-1}
      class={props.class}
      aria-label={label}
      onClick={closeIfOutside}
      onKeyDown={onKeyDown}
    >
      {props.children}
    </dialog>
  );
}

export function Dialog(props: { title: string; holdsWork?: boolean; children: ComponentChildren }) {
  return (
    <Modal label={props.title} class="dialog" holdsWork={props.holdsWork}>
      <header>
        <h2>{props.title}</h2>
        <Button icon={X} label="Close" onClick={useClose()} />
      </header>
      <div class="dialog-body">{props.children}</div>
    </Modal>
  );
}

interface FormDialogProps {
  title: string;
  action: string;
  danger?: boolean;
  disabled?: boolean;
  onSubmit: (fields: Record<string, string>) => unknown;
  children: ComponentChildren;
}

/** Closes once `onSubmit` has succeeded. */
export function FormDialog({ title, onSubmit, children, ...form }: FormDialogProps) {
  const close = useClose();
  async function submit(fields: Record<string, string>) {
    await onSubmit(fields);
    close();
  }
  return (
    <Dialog title={title} holdsWork={!form.danger}>
      <Form {...form} onSubmit={submit} onCancel={close}>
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
