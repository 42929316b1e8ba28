// What a failed request rejects with.

import { show } from './syntax.js';

const CAUSES = new Map([
  ['I', 'the key is a branch, lies under a counter, or holds another kind of thing'],
  ['O', 'the result does not fit a counter'],
  ['B', 'the query is too big for one request'],
  ['EAU', 'the password is wrong or missing'],
  ['EIN', 'the daemon lacks memory, disk space, connections or replicas; its log says which'],
  ['ERO', 'the daemon is a replica or is frozen, or this password can only read'],
  ['ETL', 'the request is too long; split the batch'],
]);
const LOST_PLACE = 'the daemon no longer knows where the last page ended; start again';
const UNPARSED = 'the daemon cannot parse the request; is it older than this client?';

// The replies, native or from a Redis port, that show that a request did not run.
const REFUSAL = /^(-(ERR )?)?E(AU|IN|RO|BC|CS|BS|IS|TL)\b(?!;)|^-ERR (Connection refused|a routing key)/;
const REDIS_REFUSAL = /^-(NOAUTH|NOPERM|READONLY|OOM|MISCONF|LOADING|MASTERDOWN|NOREPLICAS)\b/;
// A rate with a cost of 0 only reads.
const WRITE = /^(set|inc|dec|add|put|max|min|see|del|once|rate(?!.* 0$)|expire|keep|index|unindex) /;

export class RequestError extends Error {
  name = 'RequestError';

  /**
   * @param {string} reason
   * @param {boolean} mayHaveBeenApplied
   * @param {string | null} code
   * @param {unknown} [cause]
   */
  constructor(reason, mayHaveBeenApplied, code = null, cause) {
    const outcome = mayHaveBeenApplied ? 'it may have been' : 'nothing was';
    super(`${reason} (${outcome} applied)`, cause === undefined ? {} : { cause });
    this.reason = reason;
    this.mayHaveBeenApplied = mayHaveBeenApplied;
    this.code = code;
  }
}

/**
 * Explains a reply that holds no result.
 * @param {string} request
 * @param {string} reply
 */
export function failure(request, reply) {
  const redisCode = /^-([A-Z]+)/.exec(reply)?.[1];
  if (redisCode) {
    const refused = REFUSAL.test(reply) || REDIS_REFUSAL.test(reply);
    return new RequestError(`the server answered ${show(reply.slice(1))}`, !refused, redisCode);
  }
  if (REFUSAL.test(reply)) {
    const code = reply.slice(0, 3);
    return new RequestError(`${reply.slice(0, 20)}: ${CAUSES.get(code) ?? UNPARSED}`, false, code);
  }
  const fields = reply.split(';');
  const answers = request.split(';').map((command, i) => ({ command, field: fields[i] ?? '' }));
  const wrote = answers.some(({ command, field }) => WRITE.test(command) && !/^[A-Z]+$/.test(field));
  const failed = answers.find(({ field }) => CAUSES.has(field));
  if (!failed) return new RequestError(`unreadable reply ${show(reply)}`, true);
  const { command, field } = failed;
  const cause = field === 'I' && command.startsWith('list ') ? LOST_PLACE : CAUSES.get(field);
  return new RequestError(`${show(command)}: ${cause}`, wrote, field);
}
