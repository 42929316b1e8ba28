// usage: calls.js memcounter|valkey inc|charge PORT IN-FLIGHT SECONDS
// Warms up, and then calls for that long. Prints the timed calls, their seconds and all calls.

import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';

import { Redis } from 'ioredis';

import { Client } from '../../../src/node/index.js';

const PATHS = Array.from({ length: 1000 }, (_, n) => `/blog/post-${n}`);
const WALLETS = 100;
const RUN = randomBytes(4).toString('hex');
const [library, job, port, inFlight, seconds] = process.argv.slice(2);
let made = 0;

function makeCall() {
  if (library === 'memcounter') {
    const client = new Client(`tcp://127.0.0.1:${port}`, { timeout: 60_000 });
    if (job === 'inc') return (n) => client.inc(['views', 20261024, PATHS[n % 1000]]);
    return (n) => client.charge(['wallet', n % WALLETS], '0.25', ['event', `${RUN}-${n}`]);
  }
  const peer = new Redis({ host: '127.0.0.1', port: Number(port), enableAutoPipelining: true });
  if (job === 'inc') return (n) => peer.incr(`views:20261024:${PATHS[n % 1000]}`);
  peer.defineCommand('charge', { numberOfKeys: 2, lua: readFileSync(new URL('charge.lua', import.meta.url), 'utf8') });
  return (n) => peer.charge(`wallet:${n % WALLETS}`, `event:${RUN}-${n}`, '0.25', 86400);
}

async function drive(call, milliseconds) {
  const [began, before] = [performance.now(), made];
  let running = true;
  setTimeout(() => { running = false; }, milliseconds);
  await Promise.all(Array.from({ length: Number(inFlight) }, async () => {
    while (running) await call(made++);
  }));
  return [made - before, (performance.now() - began) / 1000];
}

const call = makeCall();
await drive(call, seconds * 1000);
console.log(...await drive(call, seconds * 1000), made);
process.exit();
