import { hash } from 'node:crypto';
import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Context } from 'koa';

/** Pictures are the one thing that may come from elsewhere: an item's `imageUrl` is the shop's to choose. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "connect-src 'self'",
  "img-src 'self' data: https: http:",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
].join('; ');

/** A page, or a file of one, held in memory and compressed once. */
export class Asset {
  /** A hash of the content. */
  readonly version: string;
  readonly #name: string;
  readonly #plain: Buffer;
  readonly #gzipped: Buffer;

  constructor(name: string, content: string | Buffer) {
    this.#name = name;
    this.#plain = Buffer.from(content);
    this.#gzipped = gzipSync(content, { level: 9 });
    this.version = hash('sha256', content, 'base64url').slice(0, 16);
  }

  /** `contentHeaders` are left out of a 304. */
  replyTo(ctx: Context): { headers: string[]; contentHeaders: string[]; content: Buffer } {
    const asked = ctx.query.v;
    // During an upgrade a page may ask an instance of another version, whose file must not be kept under that name.
    const caching = asked === this.version ? 'public, max-age=31536000, immutable' : 'public, max-age=60';
    const gzip = ctx.get('Accept-Encoding') !== '' && ctx.acceptsEncodings('gzip', 'identity') === 'gzip';
    ctx.type = extname(this.#name);
    ctx.vary('Accept-Encoding');
    const headers = Object.entries({
      'Cache-Control': asked === undefined || asked === this.version ? caching : 'no-store',
      ETag: `W/"${this.version}"`,
      'Content-Security-Policy': CONTENT_SECURITY_POLICY,
      'X-Content-Type-Options': 'nosniff',
      'Referrer-Policy': 'no-referrer',
    }).flat();
    return gzip
      ? { headers, contentHeaders: ['Content-Encoding', 'gzip'], content: this.#gzipped }
      : { headers, contentHeaders: [], content: this.#plain };
  }
}
