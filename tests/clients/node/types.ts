// tsc checks this file, and nothing runs it: it uses the declarations as an application would.

import { Redis } from 'ioredis';

import { Client, Command, Level, RequestError, type Value } from '../../../src/node/index.js';

const client = new Client('tcp://127.0.0.1:11711', { timeout: 200, tls: { ca: 'pem' } });
new Client(new Redis());

await client.inc(['views', 20261024, 7n], 2) satisfies Value;
await client.add(['wallet'], 0.25) satisfies string;
await client.once(['event', 1]) satisfies boolean;
await client.uniques(['visitors']) satisfies number;
await client.uniques(['visitors', Level.any()], 2) satisfies [unknown, number][];
(await client.shard(7).withSignal(AbortSignal.timeout(5)).limit('a', 3, 60)).retryAfter satisfies number;
(await client.charge('a', '1', 'b', { cap: 5 })).left satisfies string;

const batch = await client.batch([Command.atLeast('a', 1), Command.add('a', -1), Command.count('a')]);
if (batch.ran) batch.results satisfies [Value, string, number];
else batch.stoppedAt satisfies number;

try {
  for await (const [key] of client.iterate('a')) await client.get(key);
} catch (error) {
  if (error instanceof RequestError) error.mayHaveBeenApplied satisfies boolean;
}

// @ts-expect-error a result may be null until `ran` is checked
batch.results[1] satisfies string;
// @ts-expect-error a key has no Level
await client.inc(['views', Level.any()]);
// @ts-expect-error a counter may be missing
await client.get('a') satisfies Value;
// @ts-expect-error a batch holds commands
await client.batch(['inc 1']);
