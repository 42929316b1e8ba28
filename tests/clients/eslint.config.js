import js from '@eslint/js';

const globals = ['AbortController', 'AbortSignal', 'Buffer', 'URL', 'clearTimeout', 'console', 'performance', 'process',
  'setImmediate', 'setTimeout'];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, 'readonly'])) },
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 120, ignoreRegExpLiterals: true }],
      'no-control-regex': 'off', // names are checked for control bytes
      'prefer-const': 'error',
    },
  },
];
