// The two ways to a daemon: its native port, and a Redis port by way of ioredis.

import net from 'node:net';
import tls from 'node:tls';

import { failure } from './errors.js';
import { show } from './syntax.js';

/** @import * as api from './index.js' */
/** @import { Connect } from './transport.js' */

const ADDRESS = /^(?:(?<scheme>tcp|tls):\/\/(?<host>\[[\da-f:.]+\]|[\w.-]+):(?<port>\d{1,5})|unix:\/\/(?<path>[^\0]+))$/i;

/** @param {string} address @param {api.Options['tls']} options @returns {() => net.Socket} */
function dialer(address, options) {
  const parts = ADDRESS.exec(address)?.groups;
  // The text is not shown, since it might be a URL with a password.
  if (!parts || Number(parts.port) > 65535) {
    throw new TypeError('an address is tcp://HOST:PORT, tls://HOST:PORT or unix:///PATH');
  }
  const isTls = parts.scheme?.toLowerCase() === 'tls';
  if (options && !isTls) throw new TypeError(`TLS options are given, but ${address} is not a tls:// address`);
  if (parts.path) return () => net.connect({ path: parts.path });
  const peer = { host: parts.host.replace(/[[\]]/g, ''), port: Number(parts.port) };
  const servername = net.isIP(peer.host) ? undefined : peer.host;
  return () => (isTls ? tls.connect({ servername, ...options, ...peer }) : net.connect(peer));
}

/** @param {string} address @param {api.Options} options @returns {Connect} */
export function overSocket(address, { password, tls: tlsOptions }) {
  const dial = dialer(address, tlsOptions);
  if (password !== undefined && (typeof password !== 'string' || !/^[^\r\n]+$/.test(password))) {
    throw new TypeError('the password must be a string that is not empty and has no line break: trim it');
  }
  return (connection) => {
    const socket = dial().setNoDelay().unref();
    let welcome = false;
    let unfinished = '';

    /** @param {string} line */
    function onLine(line) {
      if (welcome) {
        connection.onReply(line);
      } else if (line === '1') {
        welcome = true;
        connection.onReady();
      } else {
        connection.onLost(line === 'EAU' || line === 'EIN'
          ? failure('', line)
          : new Error(`it answered ${show(line)}; is this the native port of memcounter?`));
      }
    }

    socket.on('data', (data) => {
      const lines = data.toString('latin1').split('\n');
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? '';
      lines.forEach(onLine);
    });
    socket.on('error', (error) => connection.onLost(error));
    socket.on('end', () => connection.onLost(new Error('the connection was closed')));
    // Calls wait for its answer, so none goes to a wrong port or a daemon that turns us away.
    socket.write(password === undefined ? 'echo 1\n' : `auth ${password}\n`);

    return {
      write(calls) {
        let text = '';
        for (const { request } of calls) text += `${request.text}\n`;
        socket.write(text);
      },
      close: () => socket.destroy(),
    };
  };
}

// Each connection is a copy of the caller's client that lives once. The client itself would send a
// command again when its connection breaks, and that would count twice.
const LIVES_ONCE = {
  lazyConnect: true,
  retryStrategy: null,
  reconnectOnError: null,
  autoResendUnfulfilledCommands: false,
  enableOfflineQueue: false,
  enableAutoPipelining: false,
  keyPrefix: '',
};

/**
 * @typedef {NodeJS.EventEmitter & {
 *   stream: net.Socket,
 *   connect(): Promise<void>,
 *   disconnect(): void,
 *   callBuffer(...words: (string | Buffer)[]): Promise<Buffer>,
 * }} Redis
 */

/** @param {api.RedisClient} original @param {api.Options} options @returns {Connect} */
export function overRedis(original, options) {
  if (typeof original?.callBuffer !== 'function' || typeof original.duplicate !== 'function') {
    throw new TypeError('an address is a string or a client of ioredis');
  }
  if (options.password !== undefined || options.tls) {
    throw new TypeError('give the password and TLS settings to the Redis client');
  }
  return (connection) => {
    const redis = /** @type {Redis} */ (original.duplicate(LIVES_ONCE));
    let lastError = new Error('the connection was closed');
    let closed = false;
    redis.on('error', (error) => { lastError = error; });
    redis.on('end', () => {
      closed = true;
      connection.onLost(lastError);
    });
    redis.connect().then(() => {
      redis.stream.unref();
      connection.onReady();
    }, () => connection.onLost(lastError));

    /** @param {Error} error */
    function onError(error) {
      if (error.name !== 'ReplyError') return connection.onLost(error);
      connection.retire(); // the next one asks the Sentinels again
      connection.onReply(`-${error.message}`);
    }

    return {
      write(calls) {
        redis.stream.cork();
        for (const { request, route } of calls) {
          redis.callBuffer('EVAL', request.text, ...(route ? ['1', route] : ['0']))
            .then((reply) => connection.onReply(reply.toString('latin1')), onError);
        }
        redis.stream.uncork();
      },
      close() {
        if (!closed) redis.disconnect();
        closed = true;
      },
    };
  };
}
