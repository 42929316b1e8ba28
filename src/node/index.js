export { Client } from './client.js';
export { Command } from './commands.js';
export { RequestError } from './errors.js';
export { Level } from './syntax.js';
