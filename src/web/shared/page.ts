import { signal } from '@preact/signals';
import type { KeyStore } from '../../client/index.ts';
import { memoryStore } from '../../client/saved-purchase.ts';
import type { PageOptions } from '../../http/page-options.ts';

export const options: PageOptions = JSON.parse(decodeURIComponent(String(document.documentElement.dataset.options)));

/** A browser that blocks cookies blocks these too. Its visitor can still do everything but reload. */
export function storage(name: 'localStorage' | 'sessionStorage'): KeyStore {
  try {
    return window[name];
  } catch {
    return memoryStore();
  }
}

export interface Place {
  /** The parts of the path after the "#". */
  parts: string[];
  query: URLSearchParams;
}

/** Every page is one document, so a CDN keeps one copy, and a token after the "#" reaches no server's log. */
export const place = signal<Place>({ parts: [], query: new URLSearchParams() });

export function followPlace(onToken: (token: string) => void): void {
  function read(): void {
    const [, path = '', search] = /^#?([^?]*)\??(.*)$/.exec(location.hash.replace(/^#token=/, '#?token=')) ?? [];
    const query = new URLSearchParams(search);
    const token = query.get('token');
    if (token) {
      query.delete('token');
      history.replaceState(null, '', `#${path}${query.size > 0 ? `?${query}` : ''}`);
      onToken(token);
    }
    place.value = { parts: path.split('/').filter(Boolean), query };
  }
  addEventListener('hashchange', read);
  read();
}

export function go(path: string): void {
  location.hash = path;
}
