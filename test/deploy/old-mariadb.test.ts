import { expect } from 'chai';
import { usePrivateMysql } from '../support/private-mysql.ts';
import { expectRefusal } from './logins.ts';

describe('A MariaDB older than 10.5', () => {
  // MariaDB reports whatever version it is given.
  const shop = usePrivateMysql(['--version=10.4.34-MariaDB']);

  it('is named by each command, before anything is written', async () => {
    const refused = (command: string) => expectRefusal(shop, command, {}, '10.4.34-MariaDB', 'MariaDB 10.5 or later');
    await Promise.all(['migrate', 'serve', 'audit'].map(refused));
    const { code, stdout } = await shop.run(['doctor']);
    expect(code).to.equal(1);
    expect(stdout).to.include('MariaDB 10.5 or later');
    expect(await shop.sql('SHOW TABLES')).to.be.empty;
  });
});
