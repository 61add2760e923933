import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { Asset } from '../../http/asset.ts';
import { type AnyRoute, route } from '../../http/route.ts';
import type { Settings } from '../../infra/settings.ts';
import type { PageOptions } from './page-options.ts';

/** Static and in memory, so no rate limit applies: a whole office may load it from one address. */
function assetRoute(path: string, asset: Asset): AnyRoute {
  return route({
    method: 'GET',
    path,
    access: 'probe',
    summary: path,
    replies: { 200: z.string() },
    handle: () => asset,
  });
}

/** A file that the build put beside the bundles. */
function builtFile(name: string): { url: string; route: AnyRoute } {
  const asset = new Asset(name, readFileSync(new URL(`../../web/${name}`, import.meta.url)));
  return { url: `/assets/${name}?v=${asset.version}`, route: assetRoute(`/assets/${name}`, asset) };
}

export function pageRoutes(settings: Settings, demo: boolean): AnyRoute[] {
  const { LOGIN_URL: loginUrl, CHECKOUT_URL: checkoutUrl, CART_CHECKOUT_URL: cartCheckoutUrl } = settings;
  const options: PageOptions = {
    demo,
    stripe: Boolean(settings.STRIPE_SECRET_KEY),
    loginUrl,
    checkoutUrl,
    cartCheckoutUrl,
  };
  const icon = builtFile('icon.svg');

  function page(path: string, name: string, title: string): AnyRoute[] {
    const [script, style] = [builtFile(`${name}.js`), builtFile(`${name}.css`)];
    const html = `<!doctype html>
<html lang="en" data-options="${encodeURIComponent(JSON.stringify(options))}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title}</title>
<link rel="icon" href="${icon.url}">
<link rel="stylesheet" href="${style.url}">
<script type="module" src="${script.url}"></script>
<body><noscript>This page needs JavaScript.</noscript><div id="app"></div></body>
</html>`;
    return [assetRoute(path, new Asset('page.html', html)), script.route, style.route];
  }

  return [
    icon.route,
    // The demo sale outlives `dev`, and `serve` may join it.
    builtFile('demo-sneaker.svg').route,
    ...page('/admin', 'console', 'Doorbuster console'),
    ...(settings.STOREFRONT ? page('/', 'storefront', 'Sales') : []),
  ];
}
