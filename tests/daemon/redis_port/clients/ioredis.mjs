// Usage: node ioredis.mjs PORT PASSWORD. Prints what test_clients.py expects of every client.
import Redis from 'ioredis';

const [port, password] = process.argv.slice(2);
const redis = new Redis({
  host: '127.0.0.1', port, password, connectionName: 'test', retryStrategy: null,
});
const results = async (batch) => (await batch.exec()).map(([error, result]) => error ?? result);

console.log(JSON.stringify({
  set: await redis.set('1-{5}', 40, 'EX', 900) === 'OK',
  incr: await redis.incrby('1-{5}', 2),
  mget: await redis.mget('1-{5}', '9'),
  expires: await redis.ttl('1-{5}') > 0,
  pipeline: await results(redis.pipeline().incr('2').incr('2')),
  multi: await results(redis.multi().decr('3').exists('3').del('2')),
  eval: await redis.eval('once 4;once 4;inc 5', 1, '4'),
  error: await redis.set('views', 'many').catch((error) => error.message),
}));
await redis.quit();
