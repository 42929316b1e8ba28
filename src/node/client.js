// The client. Its methods are made from the commands, so each is declared once.

import { Command } from './commands.js';
import * as compound from './compound.js';
import { overRedis, overSocket } from './links.js';
import { integer, spellRoute } from './syntax.js';
import { Call, Transport } from './transport.js';

/** @import * as api from './index.js' */

/** @type {WeakMap<AbortSignal, Set<Call>>} */
const cancellable = new WeakMap();

/**
 * The calls that a signal cancels. It gets one listener however many they are.
 * @param {AbortSignal} signal
 */
function callsOf(signal) {
  const calls = cancellable.get(signal) ?? new Set();
  if (!cancellable.has(signal)) {
    cancellable.set(signal, calls);
    signal.addEventListener('abort', () => calls.forEach((call) => call.fail('cancelled', null, signal.reason)));
  }
  return calls;
}

export class Client {
  #transport;
  /** @type {Buffer | null} */
  #route = null;
  /** @type {AbortSignal | null} */
  #signal = null;

  /** @param {string | api.RedisClient | Transport} address @param {api.Options} options */
  constructor(address = 'tcp://127.0.0.1:11711', options = {}) {
    compound.checkOptions(options, ['timeout', 'password', 'tls', 'maxPending']);
    const { timeout = 1000, maxPending = 100_000 } = options;
    this.#transport = address instanceof Transport ? address : new Transport({
      connect: typeof address === 'string' ? overSocket(address, options) : overRedis(address, options),
      name: typeof address === 'string' ? address : 'the Redis client',
      timeout: integer('timeout, in milliseconds,', timeout, 1, 86_400_000),
      maxPending: integer('maxPending', maxPending, 1),
    });
  }

  static {
    const { batch, charge, limit, ping } = compound;
    /** @type {Record<string, (...args: never[]) => api.Command>} */
    const builders = { ...Command, batch, charge, limit, ping };
    for (const [name, build] of Object.entries(builders)) {
      /** @this {Client} @param {never[]} args */
      const value = function (...args) {
        return this.#run(build, args);
      };
      Object.defineProperty(this.prototype, name, { value, writable: true, configurable: true });
    }
  }

  /** @param {api.Pattern} pattern */
  async* iterate(pattern, pageSize = 10_000) {
    let after;
    do {
      const page = /** @type {[api.ReadLevel[], api.Value][]} */ (
        await this.#run(Command.list, [pattern, pageSize, after]));
      after = page[pageSize - 1]?.[0].slice();
      yield* page;
    } while (after);
  }

  /** @param {api.Key} levels */
  shard(levels) {
    return this.#view(spellRoute(levels), this.#signal);
  }

  /** @param {AbortSignal} signal */
  withSignal(signal) {
    if (typeof signal?.addEventListener !== 'function') throw new TypeError('withSignal takes an AbortSignal');
    return this.#view(this.#route, signal);
  }

  close() {
    return this.#transport.close();
  }

  /** @param {Buffer | null} route @param {AbortSignal | null} signal */
  #view(route, signal) {
    const view = new Client(this.#transport);
    view.#route = route;
    view.#signal = signal;
    return view;
  }

  /**
   * @template {unknown[]} Args
   * @param {(...args: Args) => api.Command} build
   * @param {Args} args
   * @returns {Promise<unknown>}
   */
  #run(build, args) {
    const signal = this.#signal;
    /** @type {Call} */
    let call;
    const result = new Promise((resolve, reject) => {
      call = new Call(build(...args), this.#route, resolve, reject);
      if (signal?.aborted) call.fail('cancelled', null, signal.reason);
      else if (signal) callsOf(signal).add(call);
      this.#transport.add(call);
    });
    return signal ? result.finally(() => callsOf(signal).delete(call)) : result;
  }
}
