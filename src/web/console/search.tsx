import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { inWords } from '../shared/format.ts';
import { go } from '../shared/page.ts';
import { ActionButton, type Children, Heading } from '../shared/parts.tsx';
import { Form } from './form.tsx';
import { FormValues } from './form-values.ts';

interface Props extends Children {
  title: string;
  /** Of the page. Its query holds the filters. */
  path: string;
  query: URLSearchParams;
  filtersIn(this: void, values: FormValues): Record<string, string | null | undefined>;
  onFind(this: void): void;
  download(this: void, filters: Record<string, string>): Promise<unknown>;
}

export function statusChoices(statuses: readonly string[]): [string, string][] {
  return [['', 'Any'], ...statuses.map((code): [string, string] => [code, inWords(code)])];
}

/** The heading and the form above a list. The CSV has what the form shows, even if it has not been sent. */
export function Search({ title, path, query, filtersIn, onFind, download, children }: Props): VNode {
  const card = useRef<HTMLDivElement>(null);

  /** Makes the list follow the form, and gives its filters. */
  function find(values: FormValues): Record<string, string> {
    const wanted = new URLSearchParams(Object.entries(filtersIn(values)).filter(([, value]) => value) as string[][]);
    go(`${path}?${wanted}`);
    onFind();
    return Object.fromEntries(wanted);
  }

  return (
    <>
      <Heading title={title}>
        <ActionButton
          act={() => download(find(new FormValues(new FormData(card.current?.querySelector('form') ?? undefined))))}
        >
          Download CSV
        </ActionButton>
      </Heading>
      <div ref={card} class="card">
        <Form key={String(query)} inline label="Find" save={async (values) => find(values)}>
          {children}
        </Form>
      </div>
    </>
  );
}
