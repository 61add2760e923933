import { useEffect, useRef, useState } from 'preact/hooks';
import type { Page, Problem } from '../../client/index.ts';
import { onReturn } from './page.ts';

const RETRY_MS = 3000;

export interface Loading<T> {
  /** The last good value, which stays while a refresh fails. */
  value?: T | undefined;
  problem?: Problem | undefined;
  reload(): void;
}

/**
 * Loads when `inputs` change, and again after a failure that may pass. With `everyMs` it also loads after each such
 * pause while the page is in view, and as soon as the visitor returns to it.
 */
export function useLoad<T>(load: () => Promise<T>, inputs: unknown[], everyMs?: number): Loading<T> {
  const subject = JSON.stringify(inputs);
  const [state, setState] = useState<Omit<Loading<T>, 'reload'> & { subject?: string }>({});
  const [reloads, setReloads] = useState(0);
  const latest = useRef(load);
  latest.current = load;

  useEffect(() => {
    let wanted = true;
    let timer: number | undefined;
    async function refresh(first = false): Promise<void> {
      let pauseMs = everyMs ?? RETRY_MS;
      try {
        if (first || !document.hidden) {
          const value = await latest.current();
          pauseMs = everyMs ?? 0;
          if (wanted) setState({ subject, value });
        }
      } catch (error) {
        const problem = error as Problem;
        if (wanted) setState((old) => ({ ...(old.subject === subject && old), subject, problem }));
        pauseMs = problem.passing ? (problem.retryAfterMs ?? pauseMs) : 0;
      }
      if (wanted && pauseMs) timer = window.setTimeout(() => void refresh(), pauseMs);
    }
    void refresh(true);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [subject, reloads, everyMs]);

  const reload = (): void => setReloads((count) => count + 1);
  useEffect(() => (everyMs ? onReturn(reload) : undefined), [everyMs]);

  return { ...(state.subject === subject && state), reload };
}

export interface Listing<Row> extends Loading<Page<Row>> {
  more(): void;
}

/** A list that grows a page at a time. A refresh reads every page that is shown. */
export function useList<Row>(
  read: (after: string | undefined) => Promise<Page<Row>>,
  inputs: unknown[],
  everyMs?: number,
): Listing<Row> {
  const pages = useRef(1);
  const loading = useLoad(
    async () => {
      const list = await read(undefined);
      for (let page = 1; page < pages.current && list.next; page++) {
        const { data, next } = await read(list.next);
        list.data.push(...data);
        list.next = next;
      }
      return list;
    },
    inputs,
    everyMs,
  );
  return {
    ...loading,
    more() {
      pages.current++;
      loading.reload();
    },
  };
}

export interface Action {
  busy: boolean;
  problem: Problem | undefined;
  /** Does nothing while the last run is under way, so a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

export function useAction(): Action {
  const [state, setState] = useState<Omit<Action, 'run'>>({ busy: false, problem: undefined });
  const running = useRef(false);
  return {
    ...state,
    run(work) {
      if (running.current) return;
      running.current = true;
      setState({ busy: true, problem: undefined });
      void work()
        .then(
          () => undefined,
          (problem: Problem) => problem,
        )
        .then((problem) => {
          running.current = false;
          setState({ busy: false, problem });
        });
    },
  };
}
