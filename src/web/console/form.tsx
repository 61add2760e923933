import { createContext, type VNode } from 'preact';
import { useContext, useEffect, useId, useRef } from 'preact/hooks';
import type { Problem } from '../../client/index.ts';
import { useAction } from '../shared/loading.ts';
import type { Children } from '../shared/parts.tsx';
import { Entries } from './entries.ts';

const Faults = createContext<Problem['errors']>([]);

/** Shows each fault beside its field, and keeps what was typed. */
export function Form(
  props: Children & { label: string; inline?: boolean; save(entries: Entries): Promise<unknown> },
): VNode {
  const { busy, problem, ...action } = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [problem]);
  const allShown =
    problem?.errors.length && problem.errors.every(({ field }) => form.current?.elements.namedItem(field));
  return (
    <form
      ref={form}
      class={props.inline ? 'inline' : 'card fields'}
      onSubmit={(event) => {
        event.preventDefault();
        const entries = new Entries(new FormData(event.currentTarget));
        action.run(async () => props.save(entries));
      }}
    >
      <Faults.Provider value={problem?.errors ?? []}>{props.children}</Faults.Provider>
      <div class="submit">
        <button type="submit" class={props.inline ? undefined : 'primary'} aria-disabled={busy}>
          {props.label}
        </button>
      </div>
      {problem && (
        <p class="notice bad wide" role="alert">
          {allShown ? 'Nothing was saved. Mend the marked fields.' : problem.message}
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
  type?: 'text' | 'price' | 'number' | 'time' | 'password' | 'paragraphs';
  /** Makes it a choice, of values and their words. */
  choices?: [string, string][];
}

export function Field({ name, label, initial, hint, required, type = 'text', choices }: FieldProps): VNode {
  const id = useId();
  const fault = useContext(Faults).find(({ field }) => field === name)?.message;
  const control = { id, name, required, 'aria-invalid': Boolean(fault), 'aria-describedby': `${id}-note` };
  const typed = { ...control, defaultValue: String(initial ?? '') };
  const inputs = {
    text: <input {...typed} autocomplete="off" />,
    price: <input {...typed} inputMode="decimal" autocomplete="off" />,
    number: <input {...typed} type="number" />,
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
