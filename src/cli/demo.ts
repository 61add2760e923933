import { createSigner } from 'fast-jwt';
import type { z } from 'zod';
import type { Database } from '../../db/database.ts';
import { listSales } from '../../db/sales.ts';
import type { Act } from '../domain/action.ts';
import { type CampaignTerms, newCampaign } from '../domain/campaign.ts';
import type { Item, ItemDetails } from '../domain/item.ts';
import { Refusal } from '../domain/refusal.ts';
import { addCodes } from '../features/campaigns/access-codes.ts';
import { createCampaign } from '../features/campaigns/campaigns.ts';
import { createItem } from '../features/catalog/items.ts';
import { createSale } from '../features/catalog/sales.ts';
import { newSale } from '../features/catalog/term-fields.ts';
import type { Settings } from '../infra/settings.ts';
import { SetupError } from '../infra/setup-error.ts';
import type { Services } from '../service.ts';

const SEEDING: Act = { actor: 'doorbuster dev', action: 'createDemo' };
const DEMO_CODE = 'MEMBER';

const SNEAKER_PICTURE = '/assets/demo-sneaker.svg';
const SIZES = ['40', '41', '42', '43', '44', '45'];
const TIERS = { Standard: 4500, Student: 2500, Supporter: 9000 };
const SEATS = 100;
const DRAW_MINUTES = 5;
const EARLY_ACCESS_MS = 10 * 60_000;

type DemoItem = Partial<ItemDetails> & Pick<Item, 'sku' | 'name' | 'stock'>;
type DemoSale = Omit<z.input<typeof newSale>, 'sku' | 'currency'>;

/** Makes those of the item's sales that it lacks, so a start that was cut short is finished by the next. Gives the first one's id. */
async function ensureSales(database: Database, item: DemoItem, sales: DemoSale[]): Promise<string> {
  const { data } = await database.use((session) => listSales(session, { sku: item.sku }, { limit: sales.length }));
  if (data.length === 0)
    await createItem(database, SEEDING, { description: null, imageUrl: null, listPrice: null, ...item });
  for (const terms of sales.slice(data.length)) {
    const sale = await createSale(database, SEEDING, newSale.parse({ sku: item.sku, currency: 'USD', ...terms }));
    if (sale instanceof Refusal) throw new SetupError(`The demo sale cannot be made. ${sale.detail}`);
    data.push(sale);
  }
  return String(data[0]?.id);
}

/** One that exists already is refused, and so stays as the operator has left it. */
async function ensureCampaign(database: Database, name: string, terms: Partial<CampaignTerms>): Promise<string> {
  await createCampaign(database, SEEDING, newCampaign(name, terms));
  return name;
}

async function ensureDrop(services: Services): Promise<void> {
  const description = `A demo drop: six sizes, one pair for each buyer. For its first ten minutes it needs the code ${DEMO_CODE}.`;
  const campaign = await ensureCampaign(services.database, 'demo-drop', { title: 'Court Classic drop', description });
  await addCodes(services, SEEDING, campaign, { codes: [DEMO_CODE], uses: 20 });
  const minute = Math.floor(services.clock.now() / 60_000) * 60_000;
  const starts = {
    earlyAccess: [{ startsAt: new Date(minute).toISOString(), requireCode: true }],
    startsAt: new Date(minute + EARLY_ACCESS_MS).toISOString(),
  };
  for (const size of SIZES) {
    const item = { sku: `demo-court-${size}`, name: 'Court Classic', imageUrl: SNEAKER_PICTURE, stock: 5 };
    await ensureSales(services.database, item, [
      { campaign, options: { Size: size }, price: 12_900, quantity: 5, ...starts },
    ]);
  }
}

async function ensureConcert(database: Database): Promise<void> {
  const description = `A demo concert: three tiers share ${SEATS} seats, and one cart can hold all three.`;
  const campaign = await ensureCampaign(database, 'demo-concert', {
    title: 'Spring concert',
    description,
    capacity: SEATS,
  });
  const tiers = Object.entries(TIERS).map(([tier, price]) => ({
    campaign,
    options: { Tier: tier },
    price,
    quantity: SEATS,
    limitPerBuyer: 6,
  }));
  await ensureSales(database, { sku: 'demo-seat', name: 'Spring concert', stock: SEATS }, tiers);
}

async function ensureDraw({ database, clock }: Services): Promise<void> {
  const description = `A demo draw: three pairs, for entries made in its first ${DRAW_MINUTES} minutes. Those who are not drawn stay in line.`;
  const item = { sku: 'demo-draw', name: 'Trail Blazer Limited', description, imageUrl: SNEAKER_PICTURE, stock: 3 };
  const closesAt = new Date(clock.now() + DRAW_MINUTES * 60_000).toISOString();
  await ensureSales(database, item, [{ price: 21_900, quantity: item.stock, draw: { closesAt } }]);
}

/** Makes a single sale, a drop, a concert and a draw at the first start. Resolves to the id of the single sale. */
export async function ensureDemo(services: Services): Promise<string> {
  const description = 'A demo item: twenty pairs, one for each buyer.';
  const item = {
    sku: 'demo-sneaker',
    name: 'Midnight Runner',
    description,
    imageUrl: SNEAKER_PICTURE,
    listPrice: 18_000,
    stock: 20,
  };
  const saleId = await ensureSales(services.database, item, [{ price: 4900, quantity: item.stock }]);
  await ensureDrop(services);
  await ensureConcert(services.database);
  await ensureDraw(services);
  return saleId;
}

/** With JWKS_URL only the shop can sign one. */
export function demoToken(settings: Settings, buyerId: string): string | undefined {
  const { JWT_SECRET: key, JWT_ISSUER: iss, JWT_AUDIENCE: aud } = settings;
  return (
    key && createSigner({ key, algorithm: 'HS256', sub: buyerId, iss, aud, expiresIn: '1d', noTimestamp: true })({})
  );
}
