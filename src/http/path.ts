import { posix } from 'node:path';
import { unescape } from 'node:querystring';

/** A route has one spelling, so that another spelling cannot get past a proxy's rule for that path. */
export const ROUTER_OPTIONS = { sensitive: true, strict: true };

/**
 * The path as it was sent. Koa's would also be found in an absolute URL, or with backslashes for slashes.
 * Nothing is given if encoded dots and slashes in a parameter lead out of its first two segments, as in
 * `/v1/admin/items/..%2F..%2Fx`: a proxy resolves those before it applies its rules, and then passes on the original.
 */
export function pathOf(url = ''): string {
  const [path = ''] = url.split('?', 1);
  const decoded = unescape(path);
  if (!decoded.includes('..')) return path;
  return posix.normalize(decoded).startsWith(`${path.split('/', 3).join('/')}/`) ? path : '';
}
