// Usage: node fastify.mjs PORT. @fastify/rate-limit, whose backoff soon asks for endless lifetimes.
import rateLimit from '@fastify/rate-limit';
import Fastify from 'fastify';
import Redis from 'ioredis';

const redis = new Redis(process.argv[2], '127.0.0.1');
const app = Fastify();
await app.register(rateLimit, { redis, max: 2, timeWindow: 60000, exponentialBackoff: true });
app.get('/', () => 'hello');

const statuses = [];
while (statuses.length < 50) {
  statuses.push((await app.inject('/')).statusCode);
}
console.log(JSON.stringify(statuses));
await redis.quit();
