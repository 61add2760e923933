import type { ComponentChildren, VNode } from 'preact';

export type Column<Row> = [title: string, cell: (row: Row) => ComponentChildren, kind?: 'number'];

/** On a phone each row becomes a card, whose cells take their titles with them. */
export function Table<Row>(props: {
  label: string;
  rows: Row[];
  keyOf(row: Row): string;
  columns: Column<Row>[];
}): VNode {
  return (
    <table class="card" aria-label={props.label}>
      <thead>
        <tr>
          {props.columns.map(([title, , kind]) => (
            <th key={title} scope="col" class={kind}>
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((row) => (
          <tr key={props.keyOf(row)}>
            {props.columns.map(([title, cell, kind]) => (
              <td key={title} class={kind} data-title={title}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** Names and their values. */
export function Facts({ of, large }: { of: [string, ComponentChildren][]; large?: boolean }): VNode {
  return (
    <dl class={large ? 'figures' : 'facts'}>
      {of.map(([name, value], index) => (
        <div key={index} class={large ? 'card' : undefined}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
