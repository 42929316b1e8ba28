// Usage: node flexible.mjs PORT. rate-limiter-flexible, over each of the two Node clients.
import Redis from 'ioredis';
import { RateLimiterRedis } from 'rate-limiter-flexible';
import { createClient } from 'redis';

async function exercise(user, options) {
  const limiter = new RateLimiterRedis({ points: 2, duration: 3600, ...options });
  const refused = (refusal) => refusal.message ?? 'refused';
  const consume = () => limiter.consume(user).then((result) => result.remainingPoints, refused);
  const seen = [await consume(), await consume(), await consume()];
  await limiter.reward(user, 3);
  await limiter.penalty(user, 1);
  seen.push((await limiter.get(user)).consumedPoints, await limiter.delete(user));
  seen.push(await limiter.get(user));
  await limiter.block(user, 3600);
  return [...seen, await consume()];
}

const port = process.argv[2];
const ioredis = new Redis(port, '127.0.0.1');
const redis = await createClient({ url: `redis://127.0.0.1:${port}` }).connect();
console.log(JSON.stringify([
  await exercise('user17', { storeClient: ioredis }),
  await exercise('user18', { storeClient: redis, useRedisPackage: true }),
]));
await ioredis.quit();
await redis.close();
