// The part of the build that packs tree-sitter: its loader, its runtime and our grammars.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { brotliCompressSync, constants } from 'node:zlib';

const SOURCE = 'node_modules/@vscode/tree-sitter-wasm/wasm';
// Higher qualities take seconds, and save a few kilobytes.
const BROTLI = { params: { [constants.BROTLI_PARAM_QUALITY]: 5, [constants.BROTLI_PARAM_LGWIN]: 24 } };

// The package that builds them does not pass these notices on. All are under the MIT licence.
const COPYRIGHTS = {
  'tree-sitter': '2018-2021 Max Brunsfeld',
  'tree-sitter-python': '2016 Max Brunsfeld',
  'tree-sitter-go': '2014 Max Brunsfeld',
  'tree-sitter-rust': '2017 Maxim Sokolov',
  'tree-sitter-java': '2017 Ayman Nadeem',
  'tree-sitter-c-sharp': '2014-2023 Max Brunsfeld, Damien Guard, Amaan Qureshi, and contributors',
  'tree-sitter-ruby': '2016 Rob Rix',
};

export function grammarLicences() {
  const licence = readFileSync(`${SOURCE}/../LICENSE`, 'utf8');
  const notices = Object.entries(COPYRIGHTS).map(([name, holder]) => `${name}: Copyright (c) ${holder}`);
  return `== dist/grammars (MIT)\n\n${notices.join('\n')}\n\n${licence.slice(licence.indexOf('Permission')).trim()}\n`;
}

export function writeGrammars() {
  const [, list] = readFileSync('src/syntax/languages.ts', 'utf8').match(/GRAMMARS = \[(.+?)\]/s);
  const grammars = [...list.matchAll(/'(.+?)'/g)].map(([, name]) => `tree-sitter-${name}`);
  mkdirSync('dist/grammars');
  for (const name of ['tree-sitter', ...grammars])
    writeFileSync(`dist/grammars/${name}.wasm.br`, brotliCompressSync(readFileSync(`${SOURCE}/${name}.wasm`), BROTLI));
}

// The gates are synchronous, and learn which grammar they need as they go. The loader is asynchronous only for browsers.
const SYNCHRONOUS = [
  ['return async function(moduleArg', 'return function(moduleArg'],
  [
    'const { createRequire } = await import("module");',
    'const { createRequire } = process.getBuiltinModule("module");',
  ],
  [
    'instantiateAsync(wasmBinary, wasmBinaryFile, info2, receiveInstantiationResult).catch(readyPromiseReject);\n      return {};',
    'const compiled = new WebAssembly.Module(wasmBinary);\nreturn receiveInstance(new WebAssembly.Instance(compiled, info2), compiled);',
  ],
  ['moduleRtn = readyPromise;', 'moduleRtn = Module;'],
  ['async function initializeBinding(', 'function initializeBinding('],
  ['await tree_sitter_default(', 'tree_sitter_default('],
  ['static async init(', 'static init('],
  ['await initializeBinding(', 'initializeBinding('],
  ['static async load(', 'static load('],
  ['await import("fs/promises")', 'undefined'],
  ['await C.loadWebAssemblyModule(await bytes, { loadAsync: true })', 'C.loadWebAssemblyModule(input, {})'],
];

/** An esbuild plugin. It fails the build if a new version of the loader no longer fits. */
export const synchronousTreeSitter = {
  name: 'synchronous-tree-sitter',
  setup(bundler) {
    bundler.onLoad({ filter: /wasm[\\/]tree-sitter\.js$/ }, ({ path }) => {
      let contents = readFileSync(path, 'utf8');
      for (const [before, after] of SYNCHRONOUS) {
        if (!contents.includes(before)) throw new Error(`tree-sitter's loader no longer has: ${before}`);
        contents = contents.replace(before, after);
      }
      return { contents };
    });
  },
};
