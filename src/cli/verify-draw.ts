import { Doorbuster, Problem } from '../client/index.ts';
import { UUID_PATTERN } from '../domain/ids.ts';
import { SetupError } from '../infra/setup-error.ts';

/** The address of a sale in the API or in the storefront, or that of its draw. What comes before is the service's. */
const SALE_ADDRESS =
  /^(https?:\/\/.+?)(?:\/v1|\/?(?:\?[^#]*)?#)?\/sales\/([^/?#]+)(?:\/draw(?:\/entries)?)?\/?(?:[?#].*)?$/i;

interface Options {
  commitment?: string;
  entry?: string;
  json?: boolean;
}

export async function verifyDrawCommand(address: string, { commitment, entry, json }: Options): Promise<void> {
  const [, url = '', saleId = ''] = SALE_ADDRESS.exec(address.trim()) ?? [];
  if (!URL.canParse(url) || !UUID_PATTERN.test(saleId.toLowerCase())) {
    throw new SetupError(`Give the address of a sale, such as https://shop.example/v1/sales/<id>, not "${address}".`);
  }
  const client = new Doorbuster({ url });
  // The first call is not retried, so that a wrong address is told at once.
  const check = await client
    .draw(saleId)
    .then(() => client.verifyDraw(saleId, { commitment, entryId: entry }))
    .catch((error: unknown) => {
      throw error instanceof Problem ? new SetupError(`The draw cannot be checked. ${error.message}`) : error;
    });

  const { fault, position, entries } = check;
  if (fault) process.exitCode = 1;
  if (json) return console.log(JSON.stringify({ ok: !fault, ...check }));
  console.log(`Commitment  ${check.commitment}\nSeed        ${check.seed}`);
  if (position) console.log(`Your entry  was drawn as number ${position}`);
  console.log(
    fault
      ? `FAILED: ${fault}`
      : `ok: all ${entries.toLocaleString('en')} entries are in the order that the seed gives.`,
  );
}
