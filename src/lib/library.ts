// Loads the larger libraries lazily, each from its own bundle in dist/vendor.
import { createRequire } from 'node:module';
import { packagePath } from './package.ts';

/** The build makes one bundle in dist/vendor for each of these. */
interface Libraries {
  '@babel/parser': typeof import('@babel/parser');
  '@clack/core': typeof import('@clack/core');
  '@vscode/tree-sitter-wasm': typeof import('@vscode/tree-sitter-wasm');
  'brace-expansion': typeof import('brace-expansion');
  'cross-spawn': typeof import('cross-spawn');
  diff: typeof import('diff');
  'fast-string-width': typeof import('fast-string-width');
  'js-yaml': typeof import('js-yaml');
  'lint-staged': Promise<typeof import('lint-staged')>;
  'markdown-it': typeof import('markdown-it');
  picomatch: typeof import('picomatch');
  'smol-toml': typeof import('smol-toml');
  'tree-kill': typeof import('tree-kill');
  unbash: typeof import('unbash');
  'yocto-spinner': typeof import('yocto-spinner');
}

/** Loads a library on first use, so that a hook pays only for what it needs. */
export function library<Name extends keyof Libraries>(name: Name): Libraries[Name] {
  return createRequire(packagePath('dist/vendor/'))(`./${name}.cjs`);
}
