// The baseline that a shop would write itself: Koa, and one guarded transaction for each order. No Redis, no broker.
import { randomUUID } from 'node:crypto';
import type { AddressInfo } from 'node:net';
import { createVerifier } from 'fast-jwt';
import Koa from 'koa';
import { createPool, type ResultSetHeader } from 'mysql2/promise';

const pool = createPool({ uri: process.env.DATABASE_URL, connectionLimit: 10 });
const verify = createVerifier({ key: process.env.JWT_SECRET, algorithms: ['HS256'] });

await pool.query('CREATE TABLE IF NOT EXISTS plain_stock (id INT PRIMARY KEY, units INT NOT NULL)');
await pool.query('REPLACE INTO plain_stock VALUES (1, 1000000000)');
await pool.query(`CREATE TABLE IF NOT EXISTS plain_orders (
  number BIGINT AUTO_INCREMENT PRIMARY KEY, id CHAR(36) NOT NULL, sale VARCHAR(64) NOT NULL, buyer VARCHAR(64) NOT NULL,
  UNIQUE KEY (sale, buyer))`);

const server = new Koa()
  .use(async (ctx) => {
    const order = {
      id: randomUUID(),
      sale: ctx.path.split('/')[3],
      buyer: verify(ctx.get('authorization').slice(7)).sub,
    };
    const connection = await pool.getConnection();
    try {
      await connection.beginTransaction();
      // The contended row comes last, so that it is locked for the least time.
      await connection.query('INSERT INTO plain_orders SET ?', [order]);
      const [taken] = await connection.query<ResultSetHeader>(
        'UPDATE plain_stock SET units = units - 1 WHERE id = 1 AND units > 0',
      );
      await (taken.affectedRows === 1 ? connection.commit() : connection.rollback());
      ctx.status = taken.affectedRows === 1 ? 201 : 409;
      ctx.body = order;
    } finally {
      connection.release();
    }
  })
  .listen(0, '127.0.0.1', () => {
    const { port } = server.address() as AddressInfo;
    console.log(JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${port}` }));
  });
