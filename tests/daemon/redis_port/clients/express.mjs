// Usage: node express.mjs PORT. A site behind express-rate-limit, visited five times.
import { once } from 'node:events';
import express from 'express';
import { rateLimit } from 'express-rate-limit';
import { RedisStore } from 'rate-limit-redis';
import { createClient } from 'redis';

const redis = await createClient({ url: `redis://127.0.0.1:${process.argv[2]}` }).connect();
const store = new RedisStore({ sendCommand: (...words) => redis.sendCommand(words) });
const limiter = rateLimit({ windowMs: 3_600_000, limit: 2, store });
const site = express().use(limiter).get('/', (_, response) => response.send('hello'));
const server = site.listen(0, '127.0.0.1');
await once(server, 'listening');

const visit = async () => (await fetch(`http://127.0.0.1:${server.address().port}/`)).status;
const statuses = [];
for (let i = 0; i < 5; i++) statuses.push(await visit());
await store.decrement('127.0.0.1');
const hits = (await limiter.getKey('127.0.0.1')).totalHits;
await limiter.resetKey('127.0.0.1');
console.log(JSON.stringify({ statuses, hits, after_reset: await visit() }));
server.close();
server.closeAllConnections();
await redis.close();
