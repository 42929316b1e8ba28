// Makes the calls that callers.py sends as lines of JSON, and ends when its input does.

import { createInterface } from 'node:readline';

import { Client, RequestError } from '../../../src/node/index.js';

async function redisClient({ port, password, sentinel, proxy }) {
  const { Redis } = await import('ioredis');
  const peer = { host: '127.0.0.1', port };
  const quiet = proxy && { protocol: 2, enableReadyCheck: false, disableClientInfo: true };
  return new Redis({ ...(sentinel ? { sentinels: [peer], name: 'counters' } : peer), ...quiet, password,
    lazyConnect: true, keyPrefix: 'app:' });
}

const [address, options] = JSON.parse(process.argv[2]);
const client = new Client(typeof address === 'string' ? address : await redisClient(address), options);

for await (const line of createInterface({ input: process.stdin })) {
  const [first, calls, shard] = JSON.parse(line);
  const target = shard === null ? client : client.shard(shard);
  calls.forEach(([name, ...args], i) => target[name](...args).then((result) => [result, null], (error) => {
    if (!(error instanceof RequestError)) throw error;
    return [null, [error.reason, error.mayHaveBeenApplied, error.code]];
  }).then((outcome) => console.log(JSON.stringify([first + i, ...outcome]))));
}
await client.close();
