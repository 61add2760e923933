import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Problem } from '../../client/index.ts';
import { inWords } from './format.ts';
import { type Listing, type Loading, useAction } from './loading.ts';
import { place } from './page.ts';

export type Children = { children?: ComponentChildren };

let firstHeading = true;

/** Names the page, and takes the focus when the page changes, so that a screen reader announces it. */
export function Heading({ title, children }: Children & { title: string }): VNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => {
    document.title = title;
  }, [title]);
  useEffect(() => {
    if (!firstHeading) {
      heading.current?.focus({ preventScroll: true });
      scrollTo(0, 0);
    }
    firstHeading = false;
  }, []);
  return (
    <div class="heading">
      <h1 ref={heading} tabIndex={-1}>
        {title}
      </h1>
      {children}
    </div>
  );
}

export function Shell(
  props: Children & { brand: string; links: [string, string][]; account: ComponentChildren },
): VNode {
  const [section = props.links[0]?.[0]] = place.value.parts;
  return (
    <>
      <header class="bar">
        <a class="brand" href="#/">
          {props.brand}
        </a>
        <nav aria-label="Pages">
          {props.links.map(([name, text]) => (
            <a key={name} href={`#/${name}`} aria-current={name === section ? 'page' : undefined}>
              {text}
            </a>
          ))}
        </nav>
        <div class="account">{props.account}</div>
      </header>
      <main>{props.children}</main>
    </>
  );
}

export function NotFound(): VNode {
  return (
    <>
      <Heading title="Not found" />
      <Empty>
        There is nothing at this address. <a href="#/">See the sales</a>
      </Empty>
    </>
  );
}

export function Badge({ code }: { code: string }): VNode {
  return <span class={`badge ${code}`}>{inWords(code)}</span>;
}

export function Empty({ children }: Children): VNode {
  return <p class="empty">{children}</p>;
}

export function Alert({ problem, children }: Children & { problem: Problem | undefined }): VNode | null {
  if (!problem) return null;
  return (
    <p class="notice bad" role="alert">
      {problem.message} {children}
    </p>
  );
}

/** The loading and error states of whatever `children` shows. */
export function Loaded<T>({
  from,
  children,
}: {
  from: Loading<T>;
  children(this: void, value: T): ComponentChildren;
}): VNode {
  const { value, problem } = from;
  if (problem?.code === 'not_found') return <NotFound />;
  return (
    <>
      <Alert problem={problem}>
        {value !== undefined && 'What you see may be out of date. '}
        <button type="button" class="link" onClick={() => from.reload()}>
          Try again
        </button>
      </Alert>
      {value !== undefined ? (
        children(value)
      ) : problem ? null : (
        <p class="empty loading" role="status">
          Loading…
        </p>
      )}
    </>
  );
}

export function Listed<Row>(props: {
  from: Listing<Row>;
  empty: ComponentChildren;
  children(rows: Row[]): ComponentChildren;
}): VNode {
  return (
    <Loaded from={props.from}>
      {({ data, next }) => (
        <>
          {data.length > 0 ? props.children(data) : <Empty>{props.empty}</Empty>}
          {next && (
            <button type="button" class="more" onClick={() => props.from.more()}>
              Show more
            </button>
          )}
        </>
      )}
    </Loaded>
  );
}

/** A button that calls the service, and shows its own failure. With `ask`, it asks first. */
export function ActionButton(props: Children & { act(): Promise<unknown>; ask?: string; primary?: boolean }): VNode {
  const action = useAction();
  return (
    <>
      <button
        type="button"
        class={props.primary ? 'primary' : undefined}
        aria-disabled={action.busy}
        onClick={() => (action.busy || (props.ask && !confirm(props.ask)) ? undefined : action.run(() => props.act()))}
      >
        {props.children}
      </button>
      <Alert problem={action.problem} />
    </>
  );
}
