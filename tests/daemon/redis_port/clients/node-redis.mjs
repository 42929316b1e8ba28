// Usage: node node-redis.mjs PORT PASSWORD. Prints what test_clients.py expects of every client.
import { createClient } from 'redis';

const [port, password] = process.argv.slice(2);
const socket = { host: '127.0.0.1', port, reconnectStrategy: false };
const redis = await createClient({ socket, password, name: 'test' }).connect();

console.log(JSON.stringify({
  set: await redis.set('1-{5}', 40, { expiration: { type: 'EX', value: 900 } }) === 'OK',
  incr: await redis.incrBy('1-{5}', 2),
  mget: await redis.mGet(['1-{5}', '9']),
  expires: await redis.ttl('1-{5}') > 0,
  pipeline: await Promise.all([redis.incr('2'), redis.incr('2')]),
  multi: await redis.multi().decr('3').exists('3').del('2').exec(),
  eval: await redis.eval('once 4;once 4;inc 5', { keys: ['4'] }),
  error: await redis.set('views', 'many').catch((error) => error.message),
}));
await redis.close();
