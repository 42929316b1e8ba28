// Checks and spells all that a caller can put into a request, and reads the fields of a reply.

import { Buffer, isUtf8 } from 'node:buffer';
import { inspect } from 'node:util';

/** @import * as api from './index.js' */

export const LEVELS_MAX = 16;
const NUMBER_MAX = 2n ** 64n - 1n;
const NAME_MAX = 1024;
const PLACES = 18;
const UNITS_MIN = -(2n ** 63n) * 10n ** BigInt(PLACES);
export const UNITS_MAX = (2n ** 63n - 1n) * 10n ** BigInt(PLACES);
const FLOAT_DIGITS = 15; // a float keeps any number of up to this many digits

// Requests escape what replies do, so that a key has one spelling.
const TO_ESCAPE = /["\\;,=\x00-\x1f\x7f]/g;
const TO_ESCAPE_IN_BYTES = /["\\;,=\x00-\x1f\x7f-\xff]/g;
const NEEDS_ONLY_QUOTES = /^(?!\d+$)[^"\\;,=\x00-\x1f\x7f\ud800-\udfff]{0,256}$/;
const NUMBER = /^(0|[1-9]\d{0,19})$/;
const AMOUNT = /^-?\d+(\.\d+)?$/;
const SHORTEST_AMOUNT = /^(?!-0$)-?(0|[1-9]\d{0,17})(\.\d{0,17}[1-9])?$/;

/** @param {unknown} value */
export const show = (value) => inspect(value, { maxStringLength: 200, maxArrayLength: 20, depth: 0 });

export class Level {
  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  static any() {
    return new Level('*');
  }

  /** @param {number | bigint} low @param {number | bigint} high */
  static range(low, high) {
    const ends = [spellLevel(low), spellLevel(high)];
    if (!ends.every((end) => NUMBER.test(end)) || BigInt(low) > BigInt(high)) {
      throw new RangeError(`${ends.join('..')} is no range of unsigned numbers, the lower one first`);
    }
    return new Level(ends.join('..'));
  }

  /** @param {string | Uint8Array} first @param {string | Uint8Array} last */
  static between(first, last) {
    if (bytesOf(first).compare(bytesOf(last)) > 0) {
      throw new RangeError(`${show(last)} comes before ${show(first)}`);
    }
    return new Level(`${spellName(bytesOf(first))}..${spellName(bytesOf(last))}`);
  }

  /** @param {string | Uint8Array} start */
  static prefix(start) {
    return new Level(`${spellName(bytesOf(start))}*`);
  }
}

/** @param {api.Pattern} key */
export function spellKey(key, isPattern = false) {
  let text = '';
  for (const level of levelsOf(key)) {
    const spelled = isPattern && level instanceof Level ? level.text : spellLevel(level);
    text = text === '' ? spelled : `${text}-${spelled}`;
  }
  return text;
}

/** @param {api.Pattern} pattern */
export const spellPattern = (pattern) => spellKey(pattern, true);

/** @param {unknown} level */
export function spellLevel(level) {
  if (typeof level === 'string') {
    if (NEEDS_ONLY_QUOTES.test(level)) return `"${level}"`;
    if (NUMBER.test(level) && level.length < 20) return level;
  } else if (typeof level === 'number' && level >= 0 && Number.isSafeInteger(level)) {
    return `${level}`;
  }
  const bytes = bytesOf(level);
  const text = bytes.toString('latin1');
  return NUMBER.test(text) && BigInt(text) <= NUMBER_MAX ? text : spellName(bytes);
}

/**
 * What a proxy hashes. It takes neither an empty key nor a very long one.
 * @param {api.Key} key
 */
export function spellRoute(key) {
  const text = Array.from(levelsOf(key), (level) => bytesOf(level).toString('latin1')).join('-');
  return Buffer.from(text.slice(0, NAME_MAX) || '""', 'latin1');
}

/** @param {unknown} key @returns {unknown[]} */
function levelsOf(key) {
  if (!Array.isArray(key)) return [key];
  if (key.length === 0 || key.length > LEVELS_MAX) {
    throw new RangeError(`a key has 1 to ${LEVELS_MAX} levels, not ${key.length}`);
  }
  return key;
}

/** @param {unknown} level */
function bytesOf(level) {
  if (level instanceof Uint8Array) return Buffer.from(level);
  if (typeof level === 'bigint' || Number.isSafeInteger(level)) return Buffer.from(`${level}`);
  if (level instanceof Level) throw new TypeError('a Level can stand only in a pattern, and this is a key');
  if (typeof level !== 'string') {
    throw new TypeError(`a level is a string, a safe integer, a bigint or bytes, not ${show(level)}`);
  }
  if (/\p{Surrogate}/u.test(level)) throw new RangeError(`${show(level)} has half a surrogate pair`);
  return Buffer.from(level);
}

/** @param {Buffer} bytes */
function spellName(bytes) {
  if (bytes.length > NAME_MAX) {
    throw new RangeError(`${show(`${bytes}`)} has ${bytes.length} bytes, and a name at most ${NAME_MAX}`);
  }
  const escape = (/** @type {string} */ sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return isUtf8(bytes)
    ? `"${bytes.toString().replace(TO_ESCAPE, escape)}"`
    : `"${bytes.toString('latin1').replace(TO_ESCAPE_IN_BYTES, escape)}"`;
}

/** @param {string} what @param {number} number @param {number} least */
export function integer(what, number, least, most = Number.MAX_SAFE_INTEGER) {
  if (!Number.isInteger(number) || number < least || number > most) {
    throw new RangeError(`${what} must be a whole number from ${least} to ${most}, not ${show(number)}`);
  }
  return number;
}

/**
 * An amount in units of its last possible place.
 * @param {api.Amount} amount
 */
export function toUnits(amount) {
  const isNumber = typeof amount === 'bigint' || Number.isFinite(amount);
  if (!isNumber && !(typeof amount === 'string' && AMOUNT.test(amount))) {
    throw new TypeError(`${show(amount)} is not an amount, such as '-12.5'`);
  }
  const [mantissa = '', exponent = '0'] = `${amount}`.split('e');
  const [whole = '', fraction = ''] = mantissa.replace('-', '').split('.');
  const all = whole + fraction;
  let end = all.length;
  while (all[end - 1] === '0') end--;
  const digits = all.slice(0, end).replace(/^0+/, '');
  if (digits === '') return 0n;
  if (typeof amount === 'number' && digits.length > FLOAT_DIGITS && !Number.isSafeInteger(amount)) {
    throw new RangeError(`the number ${amount} has over ${FLOAT_DIGITS} digits, so it is probably inexact: `
      + 'round it, or pass a string or a bigint');
  }
  const zeros = PLACES + Number(exponent) + whole.length - end;
  if (zeros < 0) throw new RangeError(`${show(amount)} has over ${PLACES} places: round it first`);
  const sign = mantissa.startsWith('-') ? '-' : '';
  const units = digits.length + zeros < 40 ? BigInt(sign + digits + '0'.repeat(zeros)) : UNITS_MAX + 1n;
  if (units < UNITS_MIN || units > UNITS_MAX) throw new RangeError(`${show(amount)} does not fit a counter`);
  return units;
}

/** @param {bigint} units */
export function spellUnits(units) {
  const digits = `${units < 0n ? -units : units}`.padStart(PLACES + 1, '0');
  const text = `${digits.slice(0, -PLACES)}.${digits.slice(-PLACES)}`.replace(/\.?0*$/, '');
  return units < 0n ? `-${text}` : text;
}

/** @param {api.Amount} amount */
export function spellAmount(amount) {
  if (Number.isSafeInteger(amount)) return `${amount}`;
  if (typeof amount === 'string' && SHORTEST_AMOUNT.test(amount)) return amount;
  return spellUnits(toUnits(amount));
}

/** @param {api.Amount} amount */
export function spellWhole(amount) {
  const text = spellAmount(amount);
  if (text.includes('.')) throw new RangeError(`set, inc and dec take whole numbers: for ${text}, use put or add`);
  return text;
}

// A reply's text has one character for each byte. A reader throws on an unfit field.

/** @param {string} field */
export function readDecimal(field) {
  if (!AMOUNT.test(field)) throw new SyntaxError(field);
  return field;
}

/** @param {string} field @returns {api.Value} */
export function readValue(field) {
  if (readDecimal(field).includes('.')) return field;
  const number = Number(field);
  return Number.isSafeInteger(number) ? number : BigInt(field);
}

/** @param {string} field */
export const readNumber = (field) => Number(readDecimal(field));

/** @param {string} spelled @returns {api.ReadLevel} */
export function readLevel(spelled) {
  if (!spelled.startsWith('"')) return readValue(spelled);
  const text = spelled.slice(1, -1);
  if (!/[\\\x80-\xff]/.test(text)) return text;
  const bytes = Buffer.from(text.replace(/\\x(..)/g, (_, hex) => String.fromCharCode(parseInt(hex, 16))), 'latin1');
  return isUtf8(bytes) ? bytes.toString() : bytes;
}

/** @param {string} spelled */
export const readKey = (spelled) => (spelled.match(/"[^"]*"|\d+/g) ?? []).map(readLevel);
