// The protocol's commands, each with the way to read its answer. index.d.ts describes them.

import {
  LEVELS_MAX, integer, readDecimal, readKey, readLevel, readNumber, readValue,
  spellAmount, spellKey, spellLevel, spellPattern, spellWhole,
} from './syntax.js';

/** @import * as api from './index.js' */

const LIMIT_MAX = 100_000;
const SECONDS_MAX = 2 ** 32 - 1;

/**
 * @template T
 * @typedef {(field: string) => T} Reader
 */

/**
 * A line for the daemon, and how to read its reply.
 * @template Alone, InBatch
 */
export class Request {
  /** @param {string} text @param {Reader<Alone>} read @param {Reader<InBatch>} readInBatch */
  constructor(text, read, readInBatch) {
    this.text = text;
    this.read = read;
    this.readInBatch = readInBatch;
  }
}

/** @type {<T>(text: string, read: Reader<T>) => Request<T, T>} */
export const request = (text, read) => new Request(text, read, read);

/** @type {Reader<boolean>} */
export const holds = (field) => field !== 'F' && readDecimal(field) !== '';

/** @type {Reader<boolean>} */
const flag = (field) => field !== 'N' && readNumber(field) > 0;

/** @type {(text: string) => api.Guard} */
const guard = (text) => new Request(text, holds, readValue);

/** @type {<T>(read: Reader<T>) => Reader<T | null>} */
const optional = (read) => (field) => (field === 'N' ? null : read(field));

/** @type {<K, V>(name: Reader<K>, value: Reader<V>) => Reader<[K, V][]>} */
const pairs = (name, value) => (field) => (field === 'N' ? [] : field.split(',')).map((pair) => {
  const sign = pair.indexOf('=');
  if (sign < 0) throw new SyntaxError(pair);
  return [name(pair.slice(0, sign)), value(pair.slice(sign + 1))];
});

const optionalValue = optional(readValue);
const optionalNumber = optional(readNumber);
const totals = pairs(readLevel, readValue);

/** @type {(pattern: api.Pattern, depth: number) => string} */
const grouping = (pattern, depth) => `${spellPattern(pattern)} ${integer('depth', depth, 1, LEVELS_MAX)}`;

/** @type {(limit?: number) => string} */
const atMost = (limit) => (limit === undefined ? '' : ` ${integer('limit', limit, 1, LIMIT_MAX)}`);

/** @type {(seconds: number) => number} */
export const lifetime = (seconds) => integer('seconds', seconds, 1, SECONDS_MAX);

/** @overload @param {api.Pattern} pattern @returns {api.Command<number>} */
/** @overload @param {api.Pattern} pattern @param {number} depth @returns {api.Command<[api.ReadLevel, number][]>} */
/** @param {api.Pattern} pattern @param {number} [depth] @returns {api.Command} */
function uniques(pattern, depth) {
  return depth === undefined
    ? request(`uniques ${spellPattern(pattern)}`, readNumber)
    : request(`uniques ${grouping(pattern, depth)}`, pairs(readLevel, readNumber));
}

/** @type {api.Commands} */
export const Command = {
  get: (key) => request(`get ${spellKey(key)}`, optionalValue),
  set: (key, value = 0) => request(`set ${spellKey(key)} ${spellWhole(value)}`, readValue),
  inc: (key, by = 1) => request(`inc ${spellKey(key)} ${spellWhole(by)}`, readValue),
  dec: (key, by = 1) => request(`dec ${spellKey(key)} ${spellWhole(by)}`, readValue),
  add: (key, amount) => request(`add ${spellKey(key)} ${spellAmount(amount)}`, readDecimal),
  put: (key, amount) => request(`put ${spellKey(key)} ${spellAmount(amount)}`, readDecimal),
  max: (key, amount) => request(`max ${spellKey(key)} ${spellAmount(amount)}`, readValue),
  min: (key, amount) => request(`min ${spellKey(key)} ${spellAmount(amount)}`, readValue),

  sum: (pattern) => request(`sum ${spellPattern(pattern)}`, readValue),
  count: (pattern) => request(`count ${spellPattern(pattern)}`, readNumber),
  list(pattern, limit, after) {
    const bounds = after === undefined ? atMost(limit) : `${atMost(limit ?? LIMIT_MAX)} ${spellKey(after)}`;
    return request(`list ${spellPattern(pattern)}${bounds}`, pairs(readKey, readValue));
  },
  group: (pattern, depth) => request(`group ${grouping(pattern, depth)}`, totals),
  top(pattern, depth, limit = 10, skip = 0) {
    const start = skip === 0 ? '' : ` ${integer('skip', skip, 0)}`;
    return request(`top ${grouping(pattern, depth)}${atMost(limit)}${start}`, totals);
  },
  rank: (pattern, depth, level) => request(`rank ${grouping(pattern, depth)} ${spellLevel(level)}`, optionalNumber),
  distinct: (pattern, depth) => request(`distinct ${grouping(pattern, depth)}`, readNumber),
  index: (key) => request(`index ${spellKey(key)}`, flag),
  unindex: (key) => request(`unindex ${spellKey(key)}`, flag),
  indexed: (key) => request(`indexed ${spellKey(key)}`, flag),
  del: (pattern, limit) => request(`del ${spellPattern(pattern)}${atMost(limit)}`, readNumber),

  see: (key, member) => request(`see ${spellKey(key)} ${spellLevel(member)}`, flag),
  uniques,
  sketch: (pattern) => request(`sketch ${spellPattern(pattern)}`, pairs(readNumber, readValue)),

  atLeast: (pattern, amount) => guard(`atleast ${spellPattern(pattern)} ${spellAmount(amount)}`),
  below: (pattern, amount) => guard(`below ${spellPattern(pattern)} ${spellAmount(amount)}`),
  once: (key, seconds) => guard(`once ${spellKey(key)}${seconds === undefined ? '' : ` ${lifetime(seconds)}`}`),
  rate(key, limit, seconds, cost = 1) {
    const bucket = `${spellKey(key)} ${integer('limit', limit, 1)} ${lifetime(seconds)}`;
    return guard(`rate ${bucket} ${integer('cost', cost, 0)}`);
  },

  expire: (key, seconds) => request(`expire ${spellKey(key)} ${lifetime(seconds)}`, optionalNumber),
  ttl: (key) => request(`ttl ${spellKey(key)}`, optionalNumber),
  keep: (key) => request(`keep ${spellKey(key)}`, flag),

  flush: () => request('flush', readNumber),
  stats: () => request('stats', (field) => Object.fromEntries(pairs(String, readValue)(field))),
};
