import { expect } from 'chai';
import { audit } from '../support/auditor.ts';
import type { Sale } from '../support/client.ts';
import type { Deployment } from '../support/deployment.ts';
import type { Aim, FaultProxy } from '../support/fault-proxy.ts';
import { expectOutage, expectSellingResumes, expectUnavailable, win } from '../support/outage.ts';
import { PrivateRedis } from '../support/private-redis.ts';
import { together } from '../support/together.ts';
import { eventually } from '../support/wait.ts';

interface Setting {
  shop: Deployment;
  redis: PrivateRedis;
  link: FaultProxy;
}

function withOwnRedis(test: (setting: Setting) => Promise<void>) {
  return async (shop: Deployment) => {
    const redis = new PrivateRedis();
    try {
      await redis.open();
      shop.settings.REDIS_URL = redis.url;
      const link = await shop.proxy('REDIS_URL');
      await shop.start({ REDIS_URL: link.url });
      await test({ shop, redis, link });
    } finally {
      await redis.close();
    }
  };
}

/** Orders while the link breaks at the pre-decrement, and gives the number of times that Redis has run that script. */
async function breakPreDecrement({ shop, redis, link }: Setting, sale: Sale, aim: Omit<Aim, 'at'>) {
  const struck = link.strike({ at: [new RegExp(`sale:${sale.id}`)], ...aim });
  await expectUnavailable(shop, sale);
  await struck;
  // No other script reads a score.
  return async () => Number(/cmdstat_zscore:calls=(\d+)/.exec(await redis.client.info('commandstats'))?.[1] ?? 0);
}

describe('When the link to Redis fails', () => {
  together(
    { broker: 'embedded' },
    {
      'strands nothing if the script ran and its reply was lost': withOwnRedis(async (setting) => {
        const sale = await setting.shop.sale({ quantity: 1 });
        const runs = await breakPreDecrement(setting, sale, { on: 'reply', fault: 'swallow' });
        expect(await runs()).to.equal(1);
        await expectSellingResumes(setting.shop, sale);
        expect(await audit(setting.shop, sale)).to.equal(1);
      }),

      'strands nothing if the script runs after its caller gave up': withOwnRedis(async (setting) => {
        const sale = await setting.shop.sale({ quantity: 1 });
        const runs = await breakPreDecrement(setting, sale, { on: 'request', fault: 'stall' });
        expect(await runs()).to.equal(0);
        setting.link.heal();
        await eventually(async () => expect(await runs()).to.equal(1));
        await expectSellingResumes(setting.shop, sale);
        expect(await audit(setting.shop, sale)).to.equal(1);
      }),

      'answers while Redis is dead, and sells again once it is restarted': withOwnRedis(async ({ shop, redis }) => {
        const sale = await shop.sale();
        const winner = await win(shop, sale);
        await redis.kill();
        await expectOutage(shop, sale, winner);
        await redis.start();
        await expectSellingResumes(shop, sale);
        expect(await audit(shop, sale)).to.equal(2);
      }),

      'answers while the link is silent, and sells again on a new one': withOwnRedis(async ({ shop, link }) => {
        const sale = await shop.sale();
        const winner = await win(shop, sale);
        link.breakAll('swallow');
        await expectOutage(shop, sale, winner);
        link.heal();
        await expectSellingResumes(shop, sale);
        expect(await audit(shop, sale)).to.equal(2);
      }),
    },
  );
});
