// Requests of several commands: a batch, a charge and a limiter's decision.

import { Request, holds, lifetime, request } from './commands.js';
import {
  UNITS_MAX, integer, readDecimal, readNumber, show, spellAmount, spellKey, spellUnits, toUnits,
} from './syntax.js';

/** @import * as api from './index.js' */

/** @param {string} reply @param {number} count */
function fieldsOf(reply, count) {
  const fields = reply.split(';');
  if (fields.length !== count) throw new SyntaxError(reply);
  return fields;
}

/** The bound for `below`. No amount is above the largest, so that one stands for itself. @param {bigint} units */
const justAbove = (units) => spellUnits(units < UNITS_MAX ? units + 1n : units);

/**
 * A misspelt option must not pass for a missing one.
 * @param {object} options
 * @param {string[]} names
 */
export function checkOptions(options, names) {
  if (typeof options !== 'object') throw new TypeError(`the options must be an object, not a ${typeof options}`);
  for (const name in options) {
    if (!names.includes(name)) throw new TypeError(`${show(name)} is not one of the options ${names.join(', ')}`);
  }
}

/** @param {readonly api.Command[]} given @returns {api.Command<api.Batch>} */
export function batch(given) {
  const commands = [...given];
  if (!commands.every((command) => command instanceof Request)) {
    throw new TypeError('a batch holds commands, such as Command.inc(key)');
  }
  if (commands.length === 0) {
    return request('echo 1', (reply) => (readNumber(reply), { ran: true, stoppedAt: null, results: [] }));
  }
  return request(commands.map(({ text }) => text).join(';'), (reply) => {
    const fields = fieldsOf(reply, commands.length);
    const stoppedAt = fields.indexOf('F');
    const results = commands.map((command, i) => (
      stoppedAt < 0 || i < stoppedAt ? command.readInBatch(fields[i]) : null));
    return stoppedAt < 0 ? { ran: true, stoppedAt: null, results } : { ran: false, stoppedAt, results };
  });
}

/**
 * @param {api.Key} key
 * @param {api.Amount} amount
 * @param {api.Key} event
 * @param {api.ChargeOptions} options
 * @returns {api.Command<api.Charge>}
 */
export function charge(key, amount, event, options = {}) {
  checkOptions(options, ['cap', 'seconds']);
  const { cap, seconds = 86400 } = options;
  const counter = spellKey(key);
  const marker = spellKey(event);
  const cost = spellAmount(amount);
  const most = cap === undefined ? null : toUnits(cap);
  if (cost.startsWith('-') || (most !== null && most < 0n)) {
    throw new RangeError('the amount and the cap of a charge cannot be negative');
  }
  // The guard comes before the marker, so that a refused charge leaves none.
  const once = `once ${marker} ${lifetime(seconds)}`;
  const steps = most === null
    ? `atleast ${counter} ${cost};${once};add ${counter} -${cost}`
    : `below ${counter} ${justAbove(most - toUnits(cost))};${once};add ${counter} ${cost}`;

  return request(`get ${marker};get ${counter};${steps}`, (reply) => {
    const [seen, before, enough, first, after] = fieldsOf(reply, 5);
    const paid = holds(enough) && holds(first);
    const repeated = seen !== 'N' && holds(seen);
    const value = readDecimal(paid ? after : before === 'N' ? '0' : before);
    return { charged: paid || repeated, repeated, left: most === null ? value : spellUnits(most - toUnits(value)) };
  });
}

/**
 * @param {api.Key} key
 * @param {number} size
 * @param {number} seconds
 * @returns {api.Command<api.Decision>}
 */
export function limit(key, size, seconds, cost = 1) {
  const bucket = spellKey(key);
  const rate = `rate ${bucket} ${integer('limit', size, 1)} ${lifetime(seconds)}`;

  return request(`ttl ${bucket};${rate} 0;${rate} ${integer('cost', cost, 0, size)}`, (reply) => {
    const [untilFull, before, after] = fieldsOf(reply, 3);
    if (after !== 'F') return { allowed: true, remaining: readNumber(after), retryAfter: 0 };
    const wait = (untilFull === 'N' ? 0 : readNumber(untilFull)) - Math.floor(seconds * (size - cost) / size);
    return { allowed: false, remaining: readNumber(before), retryAfter: Math.max(1, wait) };
  });
}

export const ping = () => request('echo 1', (reply) => void readNumber(reply));
