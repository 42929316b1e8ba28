/** A client for the memcounter daemon. The manual is doc/node.md in its repository. */

import type { ConnectionOptions } from 'node:tls';

/** Exactly one level, whatever it holds. */
export type KeyLevel = number | bigint | string | Uint8Array;
export type Key = KeyLevel | readonly KeyLevel[];
export type Pattern = KeyLevel | Level | readonly (KeyLevel | Level)[];

/** A string such as '0.25', a bigint, or a number that is a safe integer or has up to 15 digits. */
export type Amount = number | bigint | string;

/** A number; a bigint where a number would round; a string if it has a fraction. */
export type Value = number | bigint | string;

/** A level in a result. Only a name that is not UTF-8 comes as bytes. */
export type ReadLevel = KeyLevel;

/** A level of a pattern that matches many levels. Text never does. */
export class Level {
  #private;
  private constructor();
  /** Any number or name. */
  static any(): Level;
  /** The numbers from `low` to `high` inclusive. */
  static range(low: number | bigint, high: number | bigint): Level;
  /** The names from `first` to `last` inclusive, by their bytes. */
  static between(first: string | Uint8Array, last: string | Uint8Array): Level;
  /** The names that start so. */
  static prefix(start: string | Uint8Array): Level;
}

/** One checked command. It gives an `Alone` as a method of Client, and an `InBatch` in a batch. */
export interface Command<Alone = unknown, InBatch = Alone> {
  readonly text: string;
  readonly read: (field: string) => Alone;
  readonly readInBatch: (field: string) => InBatch;
}

/** Alone it tells whether it held. In a batch it gives its number, or stops the batch. */
export type Guard = Command<boolean, Value>;

export interface Commands {
  /** The counter, or null. */
  get(key: Key): Command<Value | null>;
  /** Stores a whole number, by default 0. */
  set(key: Key, value?: Amount): Command<Value>;
  /** Adds a whole number, by default 1, and gives the new value. */
  inc(key: Key, by?: Amount): Command<Value>;
  /** Subtracts a whole number, by default 1, and gives the new value. */
  dec(key: Key, by?: Amount): Command<Value>;
  /** Adds an exact amount, which may be negative, and gives the new value. */
  add(key: Key, amount: Amount): Command<string>;
  /** Stores an exact amount. */
  put(key: Key, amount: Amount): Command<string>;
  /** Stores the amount if the counter is missing or smaller, and gives the counter. */
  max(key: Key, amount: Amount): Command<Value>;
  /** Stores the amount if the counter is missing or larger, and gives the counter. */
  min(key: Key, amount: Amount): Command<Value>;
  /** The total of the matches. */
  sum(pattern: Pattern): Command<Value>;
  /** The number of matches. */
  count(pattern: Pattern): Command<number>;
  /** The matches with their keys: at most `limit` of them, from beyond the key `after`. */
  list(pattern: Pattern, limit?: number, after?: Key): Command<[ReadLevel[], Value][]>;
  /** The matches added up by their level at `depth`, which counts from 1. */
  group(pattern: Pattern, depth: number): Command<[ReadLevel, Value][]>;
  /** The largest groups in order, by default 10, after leaving out `skip` places. */
  top(pattern: Pattern, depth: number, limit?: number, skip?: number): Command<[ReadLevel, Value][]>;
  /** A group's place in `top`, from 1; null if there is no such group. */
  rank(pattern: Pattern, depth: number, level: KeyLevel): Command<number | null>;
  /** The exact number of groups. */
  distinct(pattern: Pattern, depth: number): Command<number>;
  /** Keeps a branch's counters in order of value. False if there is nothing at the key. */
  index(key: Key): Command<boolean>;
  /** Drops a branch's index. False if it had none. */
  unindex(key: Key): Command<boolean>;
  /** Whether a branch has an index. */
  indexed(key: Key): Command<boolean>;
  /** Removes the matches, and gives their number. */
  del(pattern: Pattern, limit?: number): Command<number>;
  /** Adds a member to a sketch, and tells whether the sketch changed. */
  see(key: Key, member: KeyLevel): Command<boolean>;
  /** Estimates the different members of the matching sketches, in all or by level. */
  uniques(pattern: Pattern): Command<number>;
  uniques(pattern: Pattern, depth: number): Command<[ReadLevel, number][]>;
  /** The raw words of the matching sketches, merged. */
  sketch(pattern: Pattern): Command<[number, Value][]>;
  /** The counter, or the sum of a pattern with a Level, is the amount or more. */
  atLeast(pattern: Pattern, amount: Amount): Guard;
  /** The counter, or the sum of a pattern with a Level, is less than the amount. */
  below(pattern: Pattern, amount: Amount): Guard;
  /** The counter did not exist. It now does, for `seconds` if they are given. */
  once(key: Key, seconds?: number): Guard;
  /** A bucket of `limit` tokens, refilled over `seconds`, had `cost` to give, by default 1. */
  rate(key: Key, limit: number, seconds: number, cost?: number): Guard;
  /** Sets a deadline unless there is one. Gives the seconds left, or null for no key. */
  expire(key: Key, seconds: number): Command<number | null>;
  /** The seconds left, or null if the key has no deadline. */
  ttl(key: Key): Command<number | null>;
  /** Removes a deadline. False if there was none. */
  keep(key: Key): Command<boolean>;
  /** Writes the data file, and gives the number of counters. */
  flush(): Command<number>;
  /** The daemon's figures by name. */
  stats(): Command<Record<string, Value>>;
}

/** Makes commands for a batch. Client has a method of the same name for each. */
export const Command: Commands;

type Results<C extends readonly Command[], Skipped = never> = {
  -readonly [I in keyof C]: ReturnType<C[I]['readInBatch']> | Skipped;
};

/**
 * What a batch did. `stoppedAt` is the index of the guard that failed. The commands before it
 * stand, and the results are null from there on.
 */
export type Batch<C extends readonly Command[] = Command[]> =
  | { ran: true; stoppedAt: null; results: Results<C> }
  | { ran: false; stoppedAt: number; results: Results<C, null> };

export interface ChargeOptions {
  /** With a cap, the key counts what was spent. Without one, it holds a balance. */
  cap?: Amount;
  /** For how long the event is remembered; by default a day. */
  seconds?: number;
}

export interface Charge {
  /** The event is paid for, by this call or an earlier one. */
  charged: boolean;
  /** An earlier call paid, so this one changed nothing. */
  repeated: boolean;
  /** What is left of the budget. */
  left: string;
}

export interface Decision {
  allowed: boolean;
  /** Tokens. */
  remaining: number;
  /** Seconds; 0 if it is allowed. */
  retryAfter: number;
}

export interface Options {
  /** Milliseconds for a whole call, with connecting; by default 1,000. */
  timeout?: number;
  password?: string;
  /** For a tls:// address. */
  tls?: ConnectionOptions;
  /** How many calls may wait at once; by default 100,000. */
  maxPending?: number;
}

/** A client of ioredis. */
export interface RedisClient {
  callBuffer(command: string, ...args: never[]): unknown;
  duplicate(options: object): unknown;
}

type Methods = {
  [Name in keyof Omit<Commands, 'uniques'>]: (
    ...args: Parameters<Commands[Name]>
  ) => Promise<ReturnType<ReturnType<Commands[Name]>['read']>>;
};

export interface Client extends Methods {
  /** Estimates the different members of the matching sketches, in all or by level. */
  uniques(pattern: Pattern): Promise<number>;
  uniques(pattern: Pattern, depth: number): Promise<[ReadLevel, number][]>;
}

/**
 * It connects on first use, and again after a failure. A bad argument rejects with a TypeError or
 * RangeError before anything is sent. Every other failure is a RequestError.
 */
export class Client {
  /** @param address tcp://HOST:PORT, tls://HOST:PORT, unix:///PATH, or a client of ioredis */
  constructor(address?: string | RedisClient, options?: Options);
  /** Runs the commands as one atomic request. A guard that fails stops those after it. */
  batch<C extends readonly Command[] | []>(commands: C): Promise<Batch<C>>;
  /** Charges a budget, unless that lacks the amount. The key `event` makes a retry safe. */
  charge(key: Key, amount: Amount, event: Key, options?: ChargeOptions): Promise<Charge>;
  /** Takes `cost` tokens, by default 1, from a bucket of `limit` that refills over `seconds`. */
  limit(key: Key, limit: number, seconds: number, cost?: number): Promise<Decision>;
  /** Pages through a list of any length. Each page is a request of its own. */
  iterate(pattern: Pattern, pageSize?: number): AsyncGenerator<[ReadLevel[], Value], void>;
  /** Rejects unless the daemon answers. */
  ping(): Promise<void>;
  /** This client, with every call sent to the shard that a proxy picks for these levels. */
  shard(levels: Key): Client;
  /** This client, with calls that the signal cancels. */
  withSignal(signal: AbortSignal): Client;
  /** Waits for the calls that were made, and closes the connection. A later call opens another. */
  close(): Promise<void>;
}

/** A request failed. The client never sends one again by itself. */
export class RequestError extends Error {
  constructor(reason: string, mayHaveBeenApplied: boolean, code?: string | null, cause?: unknown);
  readonly reason: string;
  /** False only when it is certain that nothing changed. */
  readonly mayHaveBeenApplied: boolean;
  /** The daemon's letter or error, such as 'I' or 'ERO'; null if the daemon gave no answer. */
  readonly code: string | null;
}

export {};
