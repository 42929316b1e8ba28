// Carries calls to the daemon. Those made in one turn of the event loop share a write.

import { performance } from 'node:perf_hooks';

import { RequestError, failure } from './errors.js';

/** @import * as api from './index.js' */

/**
 * A way to the daemon. It tells its Connection when it is ready, has a reply or is lost.
 * @typedef {{ write(calls: Call[]): void, close(): void }} Link
 * @typedef {(connection: Connection) => Link} Connect
 */

export class Call {
  sent = false;
  settled = false;
  deadline = 0;
  /** @type {Call | null} */
  next = null;

  /**
   * @param {api.Command} request
   * @param {Buffer | null} route
   * @param {(result: unknown) => void} resolve
   * @param {(error: Error) => void} reject
   */
  constructor(request, route, resolve, reject) {
    this.request = request;
    this.route = route;
    this.resolve = resolve;
    this.reject = reject;
  }

  /** @param {string} reply */
  answer(reply) {
    this.settled = true;
    try {
      this.resolve(this.request.read(reply));
    } catch {
      this.reject(failure(this.request.text, reply));
    }
  }

  /** @param {string} reason @param {string | null} [code] @param {unknown} [cause] */
  fail(reason, code, cause) {
    if (!this.settled) this.reject(new RequestError(reason, this.sent, code, cause));
    this.settled = true;
  }
}

/**
 * Hands out replies in the order of the calls. A timeout retires it: it then takes no new calls,
 * and closes when those that it has are answered or out of time.
 */
export class Connection {
  retired = false;
  waiting = 0;
  #name;
  #link;
  #ready = false;
  #late = 0; // replies still to come for calls that timed out
  /** @type {Call | null} */
  #first = null;
  /** @type {Call | null} */
  #last = null;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #markClosed = () => {};

  /** @param {Connect} connect @param {string} name */
  constructor(connect, name) {
    /** @type {Promise<void>} */
    this.closed = new Promise((resolve) => { this.#markClosed = resolve; });
    this.#name = name;
    this.#link = connect(this);
  }

  /** @param {Call[]} calls */
  add(calls) {
    for (const call of calls) {
      if (this.#last) this.#last.next = call;
      else this.#first = call;
      this.#last = call;
    }
    this.waiting += calls.length;
    if (this.#timer === undefined) this.#watch();
    if (this.#ready) this.#write(calls);
  }

  retire() {
    this.retired = true;
    if (this.waiting > 0) return;
    this.#link.close();
    this.#markClosed();
  }

  onReady() {
    const calls = [];
    while (this.#first) calls.push(this.#shift(this.#first));
    const wanted = calls.filter((call) => !call.settled);
    this.#ready = true;
    if (wanted.length > 0) this.add(wanted);
    if (this.retired) this.retire();
  }

  /** @param {string} reply */
  onReply(reply) {
    if (this.#late > 0) this.#late--;
    else if (this.#first) this.#shift(this.#first).answer(reply);
    else this.retired = true;
    if (this.retired) this.retire();
  }

  /** @param {Error} error */
  onLost(error) {
    const [reason, code] = error instanceof RequestError ? [error.reason, error.code] : [error.message || `${error}`];
    while (this.#first) this.#shift(this.#first).fail(`${this.#name}: ${reason}`, code, error);
    this.retire();
  }

  /** @param {Call[]} calls */
  #write(calls) {
    for (const call of calls) call.sent = true;
    this.#link.write(calls);
  }

  /** @param {Call} first */
  #shift(first) {
    this.#first = first.next;
    first.next = null;
    if (--this.waiting === 0) {
      clearTimeout(this.#timer);
      this.#last = null;
      this.#timer = undefined;
    }
    return first;
  }

  // This timer is what keeps the process alive. Replies that came while the loop was busy are read
  // between it and its immediate.
  #watch() {
    clearTimeout(this.#timer);
    if (!this.#first) return;
    this.#timer = setTimeout(() => {
      const now = performance.now();
      setImmediate(() => this.#expire(now));
    }, Math.max(1, this.#first.deadline - performance.now()));
  }

  /** @param {number} now */
  #expire(now) {
    while (this.#first && this.#first.deadline <= now) {
      this.#shift(this.#first).fail(`${this.#name}: timed out`);
      if (this.#ready) this.#late++;
      this.retire();
    }
    this.#watch();
  }
}

export class Transport {
  /** @type {Call[]} */
  #gathered = [];
  /** @type {Connection[]} */
  #connections = [];
  #settings;

  /** @param {{ connect: Connect, name: string, timeout: number, maxPending: number }} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /** @param {Call} call */
  add(call) {
    if (this.#gathered.push(call) === 1) setImmediate(() => this.#send());
  }

  async close() {
    this.#send();
    for (const connection of this.#connections) connection.retire();
    await Promise.all(this.#connections.map(({ closed }) => closed));
  }

  #send() {
    const { connect, name, timeout, maxPending } = this.#settings;
    const calls = this.#gathered.filter((call) => !call.settled);
    this.#gathered = [];
    this.#connections = this.#connections.filter(({ retired, waiting }) => !retired || waiting > 0);
    const room = this.#connections.reduce((left, { waiting }) => left - waiting, maxPending);
    for (const call of calls.splice(room)) {
      call.fail(`${name}: ${maxPending} calls are waiting already, which is maxPending`);
    }
    if (calls.length === 0) return;
    const deadline = performance.now() + timeout;
    for (const call of calls) call.deadline = deadline;
    try {
      if (this.#connections.at(-1)?.retired !== false) this.#connections.push(new Connection(connect, name));
    } catch (error) {
      for (const call of calls) call.fail(`${name}: ${error}`, null, error);
      return;
    }
    this.#connections.at(-1)?.add(calls);
  }
}
