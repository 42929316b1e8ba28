// Every method, against the daemon that test_node.py starts.

import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { getEventListeners } from 'node:events';
import net from 'node:net';
import { beforeEach, test } from 'node:test';
import { setImmediate } from 'node:timers/promises';

import { Client, Command, Level } from '../../../src/node/index.js';

const address = `tcp://127.0.0.1:${process.env.PORT}`;
const client = new Client(address, { timeout: 120_000 });

/** Makes the calls in order, and compares each result with what stands beside it. */
async function expect(...pairs) {
  assert.deepEqual(await Promise.all(pairs.map(([call]) => call)), pairs.map(([, result]) => result));
}

beforeEach(() => client.del(Level.any()));

test('counters', () => expect(
  [client.get(['a', 1]), null], [client.set(['a', 1]), 0], [client.set(['a', 1], 5), 5],
  [client.inc(['a', '1']), 6], [client.inc(['a', 1n], 4n), 10], [client.dec(['a', 1], '1'), 9],
  [client.max(['a', 1], 3), 9], [client.min(['a', 1], 2.5), '2.5'],
  [client.put('b', 1000), '1000'], [client.add('b', 1.8), '1001.8'], [client.dec('b', 1002), '-0.2'],
  [client.set('c', Number.MAX_SAFE_INTEGER), Number.MAX_SAFE_INTEGER], [client.inc('c', 2), 2n ** 53n + 1n],
  [client.ttl('b'), null], [client.expire('b', 600), 600], [client.expire('d', 600), null],
  [client.keep('b'), true], [client.keep('b'), false],
  [client.flush(), 3], [client.stats().then(({ counters }) => counters), 3], [client.ping(), undefined],
));

test('queries', async () => {
  await client.batch([[1, '/a', 5], [1, '/b', 9], [2, '/a', 0.5], [2, 7, 1]]
    .map(([day, page, amount]) => Command.put(['v', day, page], amount)));
  await expect(
    [client.sum('v'), '15.5'], [client.count(['v', Level.range(2, 9n)]), 2],
    [client.sum(['v', Level.any(), Level.prefix('/')]), '14.5'],
    [client.sum(['v', Level.any(), Level.between('/b', '/c')]), 9],
    [client.group('v', 2), [[1, 14], [2, '1.5']]],
    [client.top('v', 3), [['/b', 9], ['/a', '5.5'], [7, 1]]], [client.top('v', 3, 1, 2), [[7, 1]]],
    [client.rank('v', 3, '/a'), 2], [client.rank('v', 3, '/c'), null], [client.distinct('v', 3), 3],
    [client.list(['v', 2], 1), [[['v', 2, 7], 1]]],
    [client.list(['v', 2], undefined, ['v', 2, 7]), [[['v', 2, '/a'], '0.5']]],
    [client.del(['v', 2], 1), 1], [client.del('v'), 3], [client.list('v'), []],
  );
});

test('indexes', () => expect(
  [client.inc(['v', 1]), 1], [client.indexed('v'), false], [client.index('v'), true], [client.indexed('v'), true],
  [client.index('w'), false], [client.unindex('v'), true], [client.unindex('v'), false],
));

test('sketches', () => expect(
  [client.see(['s', 1], 'ann'), true], [client.see(['s', 1], 'ann'), false], [client.see(['s', 2], 'ann'), true],
  [client.uniques('s'), 1], [client.uniques('s', 2), [[1, 1], [2, 1]]],
  [client.sketch('s').then(({ length }) => length), 1],
));

test('guards', () => expect(
  [client.put('a', '2.5'), '2.5'], [client.atLeast('a', 2.5), true], [client.atLeast('a', 3), false],
  [client.below('a', 3), true], [client.below('a', 2.5), false], [client.below('z', 1), true],
  [client.once('e', 60), true], [client.once('e'), false],
  [client.rate('r', 2, 86400, 2), true], [client.rate('r', 2, 86400), false],
));

test('any bytes come back as they went, and page', async () => {
  const names = [...Array(256).keys()].map((byte) => Buffer.from([0xff, byte])).concat('é', 2n ** 64n - 1n);
  await client.batch(names.map((name, i) => Command.set(['n', name], i)));
  for (const pageSize of [7, names.length]) {
    const found = [];
    for await (const counter of client.iterate('n', pageSize)) found.push(counter);
    assert.deepEqual(found.sort((a, b) => a[1] - b[1]), names.map((name, i) => [['n', name], i]));
  }
});

test('a batch says which guard stopped it', () => {
  const commands = [Command.count('left'), Command.atLeast('left', 1), Command.dec('left')];
  return expect(
    [client.set('left', 1), 1],
    [client.batch(commands), { ran: true, stoppedAt: null, results: [1, 1, 0] }],
    [client.batch(commands), { ran: false, stoppedAt: 1, results: [1, null, null] }],
    [client.batch([]), { ran: true, stoppedAt: null, results: [] }],
  );
});

test('letters and errors reject', async () => {
  const { inc, get, below, once, del, set } = Command;
  for (const [commands, code, mayHaveBeenApplied] of [
    [[inc('branch')], 'I', false],
    [[inc('full')], 'O', false],
    [[get('full'), below('branch', 5), inc('a')], 'I', false],
    [[inc('branch'), inc('a')], 'I', true],
    [[inc('a'), inc('full'), once('full')], 'O', true],
    [Array(10_000).fill(inc('a')), 'ETL', false],
  ]) {
    await client.batch([del('a'), inc(['branch', 1]), set('full', 2n ** 63n - 1n)]);
    await assert.rejects(client.batch(commands), { name: 'RequestError', code, mayHaveBeenApplied });
    assert.equal(await client.get('a') !== null, mayHaveBeenApplied);
  }
});

test('bad arguments are explained', async () => {
  for (const [call, advice] of [
    [() => client.add('a', 0.1 + 0.2), /round it, or pass a string/],
    [() => client.add('a', NaN), /not an amount/],
    [() => client.add('a', '9'.repeat(1e6)), /does not fit/],
    [() => client.inc('a', 2.5), /use put or add/],
    [() => client.inc(['a', undefined]), /not undefined/],
    [() => client.inc(['a', 2 ** 53]), /safe integer/],
    [() => client.inc(['a', '\ud800']), /surrogate/],
    [() => client.sum(['a', { text: '*' }]), /a level is/],
    [() => client.expire('a', '1;del 1'), /seconds must be/],
    [() => client.batch([{ text: 'del 1' }]), /holds commands/],
    [() => client.charge('a', 1, 'e', { limit: 5 }), /not one of the options cap, seconds/],
    [() => client.charge('a', 1, 'e', 100), /must be an object/],
  ]) await assert.rejects(call(), advice);
  assert.throws(() => new Client('redis://:secret@host:1'), /: an address is tcp:[^@]*$/);
  assert.throws(() => new Client({ host: 'localhost' }), /string or a client of ioredis/);
  assert.throws(() => new Client(address, { password: 'a\ndel 1' }), /line break/);
  assert.throws(() => new Client(address, { timeout: 0.2 }), /milliseconds/);
});

test('a charge, and a limit', () => expect(
  [client.put('wallet', '0.0003'), '0.0003'],
  [client.charge('wallet', 0.0002, ['event', 1]), { charged: true, repeated: false, left: '0.0001' }],
  [client.charge('wallet', 0.0002, ['event', 1]), { charged: true, repeated: true, left: '0.0001' }],
  [client.charge('wallet', 0.0002, ['event', 2]), { charged: false, repeated: false, left: '0.0001' }],
  [client.charge('spent', 2.5, ['event', 2], { cap: 2.5 }), { charged: true, repeated: false, left: '0' }],
  [client.charge('spent', 1e-18, ['event', 3], { cap: 2.5 }), { charged: false, repeated: false, left: '0' }],
  [client.limit('bucket', 3, 86400, 2), { allowed: true, remaining: 1, retryAfter: 0 }],
  [client.limit('bucket', 3, 86400, 2).then(({ retryAfter }) => Math.round(retryAfter / 3600)), 8],
));

test('calls of one turn share a write', async (t) => {
  const write = t.mock.method(net.Socket.prototype, 'write');
  await Promise.all(Array.from({ length: 200 }, () => client.inc(1)));
  const writes = write.mock.calls.map((call) => call.arguments[0]).filter((data) => `${data}`.startsWith('inc'));
  assert.deepEqual(writes, ['inc 1 1\n'.repeat(200)]);
});

test('a cancelled call is dropped, or its reply is', async () => {
  const [early, late] = [new AbortController(), new AbortController()];
  const unsent = Array.from({ length: 20 }, () => (
    assert.rejects(client.withSignal(early.signal).inc(1), { mayHaveBeenApplied: false, cause: 'why' })));
  const sent = assert.rejects(client.withSignal(late.signal).inc(2, 2), { mayHaveBeenApplied: true });
  assert.equal(getEventListeners(early.signal, 'abort').length, 1);
  early.abort('why');
  await setImmediate();
  late.abort();
  await Promise.all([...unsent, sent]);
  await assert.rejects(client.withSignal(early.signal).inc(1), { mayHaveBeenApplied: false });
  await expect([client.get(1), null], [client.get(2), 2]);
});

test('a reply that came while the loop was busy is in time', async () => {
  const hasty = new Client(address, { timeout: 300 });
  while (await hasty.ping().catch(() => true));
  const result = hasty.inc(1);
  await setImmediate();
  const ask = `echo get 1 | nc -N 127.0.0.1 ${process.env.PORT}`;
  execFileSync('sh', ['-c', `sleep 0.3; until [ "$(${ask})" = 1 ]; do :; done; ${ask}`]);
  assert.equal(await result, 1);
});

test('close waits for the calls that were made', async () => {
  const results = [];
  for (let i = 0; i < 3; i++) client.inc(1).then((result) => results.push(result));
  await client.close();
  assert.deepEqual(results, [1, 2, 3]);
  assert.equal(await client.inc(1), 4);
});
