// The cases that all clients share.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { charge, limit } from '../../../src/node/compound.js';
import { Command, Level } from '../../../src/node/index.js';
import { spellAmount, spellKey, spellPattern, spellRoute } from '../../../src/node/syntax.js';

const CASES = JSON.parse(readFileSync(new URL('../cases.json', import.meta.url), 'utf8'));

function each(section, check) {
  assert.ok(CASES[section].length > 0);
  for (const given of CASES[section]) test(`${section}: ${JSON.stringify(given)}`, () => check(given));
}

function level(given) {
  if (given?.constructor !== Object) return given;
  const [[name, args]] = Object.entries(given);
  if (name === 'hex') return Buffer.from(args, 'hex');
  return name === 'repeat' ? args[0].repeat(args[1]) : Level[name](...args);
}

function levelRead(given) {
  if (Array.isArray(given)) return given.map(levelRead);
  return given === `${2n ** 64n - 1n}` ? BigInt(given) : level(given);
}

function value(text) {
  if (text === null || text.includes('.')) return text;
  return Number.isSafeInteger(Number(text)) ? Number(text) : BigInt(text);
}

function orRefused(spell) {
  try {
    return spell();
  } catch (error) {
    if (error instanceof TypeError || error instanceof RangeError) return null;
    throw error;
  }
}

/** A reader takes one character for each byte. */
function checkReply(request, { reply, error }, expected) {
  const read = () => request.read(Buffer.from(reply).toString('latin1'));
  if (error) assert.throws(read);
  else assert.deepEqual(read(), expected());
}

function checkRequest(given, build, expected) {
  const request = orRefused(build);
  assert.equal(request && request.text, given.request);
  if (request) checkReply(request, given, () => expected);
}

each('keys', ({ levels, text }) => assert.equal(orRefused(() => spellKey(levels.map(level))), text));
each('patterns', ({ levels, text }) => assert.equal(orRefused(() => spellPattern(levels.map(level))), text));
each('routes', ({ levels, text }) => assert.equal(spellRoute(levels.map(level)).toString(), text));
each('amounts', ({ given, text }) => assert.equal(orRefused(() => spellAmount(given)), text));
each('floats', ({ given, text }) => assert.equal(orRefused(() => spellAmount(given)), text));

each('replies', (given) => checkReply(Command[given.command]([1], 2), given, () => (
  given.rows?.map(([name, text]) => [levelRead(name), value(text)]) ?? value(given.value))));

each('charges', (given) => {
  const { key, amount, event, cap, seconds, charged, repeated, left } = given;
  const options = { cap: cap ?? undefined, seconds };
  checkRequest(given, () => charge(key, amount, event, options), { charged, repeated, left });
});

each('limits', (given) => {
  const { key, seconds, cost, allowed, remaining, retryAfter } = given;
  checkRequest(given, () => limit(key, given.limit, seconds, cost), { allowed, remaining, retryAfter });
});
