import { createContext, type VNode } from 'preact';
import { useContext, useEffect, useId, useRef } from 'preact/hooks';
import type { Problem } from '../../client/index.ts';
import { useAction } from '../shared/loading.ts';
import type { Children } from '../shared/parts.tsx';
import { FormValues } from './form-values.ts';
import { useSettling } from './settling.ts';

/** The flag that is set when the form is sent with its second button. */
export const SECOND_BUTTON = 'secondButton';

const Faults = createContext<Problem['errors']>([]);

/** A fault in a part of a field's value, such as "requireClaims.tier", is that field's. */
function isAbout(name: string, field: string): boolean {
  return field === name || field.startsWith(`${name}.`);
}

interface FormProps extends Children {
  label: string;
  /** The label of a second button. */
  second?: string | undefined;
  inline?: boolean;
  disabled?: boolean;
  /** It changes something even with nothing typed, so a stray click must not send it. */
  guarded?: boolean;
  save(values: FormValues): Promise<unknown>;
}

/** Shows each fault beside its field, and keeps what was typed. */
export function Form(props: FormProps): VNode {
  const submit = useRef<HTMLButtonElement>(null);
  const disabled = useSettling(submit) || props.disabled;
  const { busy, problem, ...action } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [problem]);
  const names = Array.from(form.current?.elements ?? [], (control) => control.getAttribute('name') ?? '');
  const allShown =
    problem?.errors.length && problem.errors.every(({ field }) => names.some((name) => isAbout(name, field)));
  return (
    <form
      ref={form}
      class={props.inline ? 'inline' : 'card fields'}
      onSubmit={(event) => {
        event.preventDefault();
        if (disabled) return;
        const values = new FormValues(new FormData(event.currentTarget, event.submitter));
        action.run(async () => props.save(values));
      }}
    >
      <Faults.Provider value={problem?.errors ?? []}>{props.children}</Faults.Provider>
      <div class="submit">
        <button
          ref={props.guarded ? submit : null}
          type="submit"
          class={props.inline ? undefined : 'primary'}
          aria-disabled={busy || disabled}
        >
          {props.label}
        </button>
        {props.second && (
          <button type="submit" name={SECOND_BUTTON} aria-disabled={busy || disabled}>
            {props.second}
          </button>
        )}
      </div>
      {problem && (
        <p class="notice bad wide" role="alert">
          {allShown ? 'Nothing was saved. Correct the marked fields.' : problem.message}
        </p>
      )}
    </form>
  );
}

interface FieldProps {
  name: string;
  label: string;
  initial?: string | number | null | undefined;
  hint?: string;
  required?: boolean;
  type?: 'text' | 'price' | 'count' | 'signedCount' | 'time' | 'password' | 'paragraphs';
  /** Makes it a choice, of values and their words. */
  choices?: [string, string][];
}

export function Field({ name, label, initial, hint, required, type = 'text', choices }: FieldProps): VNode {
  const id = useId();
  const fault = useContext(Faults).find(({ field }) => isAbout(name, field))?.message;
  const control = { id, name, required, 'aria-invalid': Boolean(fault), 'aria-describedby': `${id}-note` };
  const typed = { ...control, defaultValue: String(initial ?? '') };
  const inputs = {
    text: <input {...typed} autocomplete="off" />,
    price: <input {...typed} inputMode="decimal" autocomplete="off" />,
    // Not type="number", which reads "5.000" as 5 in any language, and drops the keys that it does not know.
    count: <input {...typed} inputMode="numeric" autocomplete="off" />,
    // A phone's number pad may have no minus.
    signedCount: <input {...typed} autocomplete="off" />,
    time: <input {...typed} type="datetime-local" step={1} />,
    password: <input {...typed} type="password" autocomplete="current-password" />,
    paragraphs: <textarea {...typed} rows={3} />,
  };
  return (
    <div class={type === 'paragraphs' ? 'field wide' : 'field'}>
      <label for={id}>{label}</label>
      {choices ? (
        <select {...control}>
          {choices.map(([value, words]) => (
            <option key={value} value={value} selected={value === initial}>
              {words}
            </option>
          ))}
        </select>
      ) : (
        inputs[type]
      )}
      <span id={`${id}-note`} class={fault ? 'small fault' : 'small soft'}>
        {fault ?? hint}
      </span>
    </div>
  );
}

export function Check({ name, label, initial }: { name: string; label: string; initial: boolean }): VNode {
  return (
    <label class="check wide">
      <input type="checkbox" name={name} defaultChecked={initial} />
      {label}
    </label>
  );
}
