// Bundles src/ and every library into dist/, so the package has no dependency to install.
import { execFileSync } from 'node:child_process';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { build, transform } from 'esbuild';
import { withLinesOnly } from './source-map.js';
import { grammarLicences, synchronousTreeSitter, writeGrammars } from './tree-sitter.js';

process.chdir(join(import.meta.dirname, '..'));
rmSync('dist', { recursive: true, force: true });

const common = {
  absWorkingDir: process.cwd(),
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  mainFields: ['module', 'main'],
  external: ['nodegit'],
  minify: true,
  metafile: true,
  logLevel: 'warning',
};
const esm = {
  ...common,
  format: 'esm',
  banner: { js: "import{createRequire as __require}from'node:module';const require=__require(import.meta.url);" },
};
// Node starts a CommonJS file sooner than a module, and hooks start on every commit.
const commonJs = {
  ...common,
  format: 'cjs',
  outExtension: { '.js': '.cjs' },
  define: { 'import.meta.dirname': '__dirname' },
};
// Node reads a bundle faster if all of it is ASCII. esbuild escapes other characters, except in regular expressions.
const escapeCharacter = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const asciiOnly = {
  name: 'ascii-only',
  setup(bundler) {
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(/[\u0080-\uffff]/g, escapeCharacter),
      loader: 'ts',
    }));
  },
};
// A crash report names our functions, and the source maps give their files and lines.
const ownCode = {
  ...commonJs,
  minify: false,
  sourcemap: 'inline',
  sourcesContent: false,
  plugins: [asciiOnly],
};
const commandLine = {
  ...ownCode,
  alias: { 'string-width': './scripts/text-width.js' },
  banner: { js: "'use strict';const __url=require('node:url').pathToFileURL(__filename).href;" },
  define: { ...commonJs.define, 'import.meta.url': '__url' },
};

const hookEntries = readdirSync('src', { recursive: true })
  .filter((file) => file.endsWith('.entry.ts'))
  .map((file) => ({ in: join('src', file), out: basename(file, '.entry.ts') }));
const lazyLibraries = [...readFileSync('src/lib/library.ts', 'utf8').matchAll(/: typeof import\('(.+)'\)/g)].map(
  ([, name]) => name,
);

const results = await Promise.all([
  build({ ...commandLine, entryPoints: { main: 'src/commands/bundle.ts' }, outdir: 'dist/cli' }),
  build({ ...esm, entryPoints: ['lint-staged'], outfile: 'dist/vendor/lint-staged.js' }),
  build({ ...ownCode, entryPoints: hookEntries, outdir: 'dist/hooks' }),
  build({
    ...commonJs,
    entryPoints: lazyLibraries.map((name) => ({ in: name, out: name })),
    outdir: 'dist/vendor',
    plugins: [synchronousTreeSitter],
    logOverride: { 'direct-eval': 'silent' },
  }),
]);
writeGrammars();

// Outside a bundle, esbuild keeps the top-level names. Only a crash reads the source maps, so they are stored small.
const ownBundles = ['dist/cli/main.cjs', ...hookEntries.map(({ out }) => `dist/hooks/${out}.cjs`)];
const minify = async (file) => {
  const options = { target: common.target, minify: true, sourcemap: true, sourcesContent: false, logLevel: 'error' };
  const { code, map } = await transform(readFileSync(file, 'utf8'), options);
  writeFileSync(file, code);
  writeFileSync(`${file}.map.gz`, gzipSync(withLinesOnly(map)));
};
await Promise.all(ownBundles.map(minify));

// lint-staged imports users' configs, so it stays a module.
writeFileSync('dist/vendor/lint-staged.cjs', "module.exports = import('./lint-staged.js');\n");

// The API lives in the command line's bundle. Its types come only from findings/, which imports no library.
const apiNames = [...readFileSync('src/index.ts', 'utf8').matchAll(/^export async function (\w+)/gm)].map(
  ([, name]) => name,
);
const apiLines = apiNames.map(
  (name) => `export const ${name} = async (...args) => (await cli.loadApi()).${name}(...args);`,
);
writeFileSync('dist/index.js', `import cli from './cli/main.cjs';\n\n${apiLines.join('\n')}\n`);
const typeSources = readdirSync('src/findings', { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => join('src/findings', file));
execFileSync(process.execPath, [
  'node_modules/typescript/bin/tsc',
  ...['--ignoreConfig', '--noCheck', '--noResolve', '--declaration', '--emitDeclarationOnly', '--lib', 'es2023'],
  ...['--rootDir', 'src', '--outDir', 'dist/types', 'src/index.ts', ...typeSources],
]);

// husky's install step copies this file from beside its own code.
copyFileSync('node_modules/husky/husky', 'dist/cli/husky');

const bundledFolders = new Set(
  results
    .flatMap((result) => Object.keys(result.metafile.inputs))
    .flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
);
writeFileSync('dist/LICENSES.txt', [...[...bundledFolders].sort().map(licenceOf), grammarLicences()].join('\n\n'));

function licenceOf(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
  return `== ${name} ${version} (${license})\n\n${file ? readFileSync(join(folder, file), 'utf8').trim() : ''}`;
}
