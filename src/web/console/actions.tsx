import type { VNode } from 'preact';
import { isPlainObject } from '../../domain/plain-object.ts';
import { formatTime } from '../shared/format.ts';
import { useList } from '../shared/loading.ts';
import { formatMoney } from '../shared/money.ts';
import { go } from '../shared/page.ts';
import { Heading, Listed } from '../shared/parts.tsx';
import { type LoggedAction, list } from './admin.ts';
import { Field, Form } from './form.tsx';
import { type Column, Table } from './table.tsx';

const MONEY_FIELDS = /^(price|listPrice|shippingRate|amount.*)$/;
const ISO_TIME = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
const PAGE = 20;

function spellOut(name: string): string {
  return name.replaceAll(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

function show(field: string, value: unknown, currency: unknown): string {
  if (value === null) return 'none';
  if (typeof value === 'string') return ISO_TIME.test(value) ? formatTime(value) : value;
  const isMoney = typeof value === 'number' && typeof currency === 'string' && MONEY_FIELDS.test(field);
  return isMoney ? formatMoney(value, currency) : JSON.stringify(value);
}

type Change = [field: string, was: unknown, is: unknown];

/** Of an object, such as `shipping`, only the parts that differ are shown. */
function inParts([field, was, is]: Change): Change[] {
  if (!isPlainObject(was) || !isPlainObject(is)) return [[field, was, is]];
  return Object.keys({ ...was, ...is })
    .filter((part) => JSON.stringify(was[part]) !== JSON.stringify(is[part]))
    .flatMap((part) => inParts([`${field} ${part}`, was[part] ?? null, is[part] ?? null]));
}

function Changes({ of: { before, after }, currency }: { of: LoggedAction; currency: string | undefined }): VNode {
  const changes = Object.entries(after).flatMap(([field, value]) => inParts([field, before?.[field], value]));
  return (
    <>
      {changes.map(([field, was, is]) => (
        <p key={field} class="small">
          {spellOut(field)}: {was !== undefined && `${show(field, was, before?.currency ?? currency)} → `}
          <b>{show(field, is, after.currency ?? currency)}</b>
        </p>
      ))}
    </>
  );
}

/** With a `currency`, amounts are shown as money. */
export function ActionLog({ target, actor, currency }: { target?: string; actor?: string; currency?: string }): VNode {
  const actions = useList(
    list<LoggedAction>('/actions', { target, actor, sort: 'newest', limit: PAGE }),
    [target, actor],
    5000,
  );
  const columns: Column<LoggedAction>[] = [
    ['When', ({ at }) => formatTime(at)],
    ['Who', (each) => each.actor],
    ['What', (each) => `${spellOut(each.action)}${target ? '' : `: ${each.target}`}`],
    [
      'Changes',
      (each) =>
        each.before ? (
          <Changes of={each} currency={currency} />
        ) : (
          <details>
            <summary>Details</summary>
            <Changes of={each} currency={currency} />
          </details>
        ),
    ],
  ];
  return (
    <Listed from={actions} empty="Staff have changed nothing here.">
      {(rows) => <Table label="Action log" rows={rows} keyOf={({ id }) => id} columns={columns} />}
    </Listed>
  );
}

export function ActionsPage({ query }: { query: URLSearchParams }): VNode {
  const { target, actor } = Object.fromEntries(query);
  return (
    <>
      <Heading title="Action log" />
      <Form
        inline
        label="Find"
        save={async (values) => {
          const typed = ['actor', 'target'].map((name) => [name, values.text(name) ?? '']).filter(([, text]) => text);
          go(`/actions?${new URLSearchParams(typed)}`);
        }}
      >
        <Field name="actor" label="Name of the key" initial={actor} />
        <Field name="target" label="Id, SKU or campaign" initial={target} />
      </Form>
      <ActionLog target={target} actor={actor} />
    </>
  );
}
