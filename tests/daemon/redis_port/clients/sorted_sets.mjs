// Usage: node sorted_sets.mjs PORT PROGRAM. Limiters that keep a log of requests in a sorted set.
import { once } from 'node:events';
import { promisify } from 'node:util';
import AsyncLimiter from 'async-ratelimiter';
import Redis from 'ioredis';
import Koa from 'koa';
import koaRatelimit from 'koa-ratelimit';
import Limiter from 'ratelimiter';
import { createClient } from 'redis';
import { RedisRateLimiter } from 'rolling-rate-limiter';

const HOUR = 3_600_000;
const [port, program] = process.argv.slice(2);
const ioredis = new Redis(port, '127.0.0.1');
const redis = await createClient({ url: `redis://127.0.0.1:${port}` }).connect();

async function fiveTimes(attempt) {
  const seen = [];
  while (seen.length < 5) seen.push(await attempt());
  return seen;
}

async function rolling(client, namespace) {
  const limiter = new RedisRateLimiter({ client, namespace, interval: HOUR, maxInInterval: 2 });
  const seen = await fiveTimes(() => limiter.limit(17));
  await limiter.clear(17);
  return [...seen, await limiter.wouldLimit(17), await limiter.limit(17)];
}

const programs = {
  'rolling-rate-limiter': async () => [await rolling(ioredis, 'a:'), await rolling(redis, '')],

  'async-ratelimiter': () => {
    const limiter = new AsyncLimiter({ db: ioredis, max: 2, duration: HOUR });
    return fiveTimes(async () => (await limiter.get({ id: 'ann' })).remaining);
  },

  'ratelimiter': () => {
    const limiter = new Limiter({ db: ioredis, id: 'ann', max: 2, duration: HOUR });
    return fiveTimes(async () => (await promisify(limiter.get).call(limiter)).remaining);
  },

  'koa-ratelimit': async () => {
    const app = new Koa().use(koaRatelimit({ db: ioredis, max: 2, duration: HOUR }));
    const server = app.use((context) => { context.body = 'served'; }).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    const statuses = await fiveTimes(async () => (await fetch(url)).status);
    server.close();
    server.closeAllConnections();
    return statuses;
  },
};

console.log(JSON.stringify(await programs[program]()));
await ioredis.quit();
await redis.close();
