import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';

// A folder imports only folders that come after it, so no two import each other.
const FOLDERS = [
  ...['commands', 'index.ts', 'hooks', 'agents', 'install', 'audit', 'approval', 'forge', 'verdict'],
  ...['modes', 'allow', 'test-guard', 'checks', 'gates', 'definitions', 'syntax', 'reports', 'branch', 'records'],
  ...['plan', 'adr', 'vendors', 'config', 'git', 'output', 'findings', 'lib'],
];

const source = join(import.meta.dirname, '../src');
const files = readdirSync(source, { recursive: true })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => ({ file, text: readFileSync(join(source, file), 'utf8') }));
const folderOf = (file) => file.split(sep)[0];
const layerOf = (file) => FOLDERS.indexOf(folderOf(file));

test('every source file lies in a layer', () => {
  assert.ok(files.length > 0);
  assert.equal(
    files.filter(({ file }) => layerOf(file) < 0),
    [],
  );
});

const imports = files.flatMap(({ file, text }) =>
  [...text.matchAll(/(import type [^;]*?)?(?:from |import\()'(\.[^']+)'/g)].map(([, typeOnly, path]) => ({
    file,
    imported: join(dirname(file), path),
    typeOnly,
  })),
);
const importsWhere = (isWrong) => imports.filter(isWrong).map(({ file, imported }) => `${file} imports ${imported}`);

test('imports point down the layers', () => {
  assert.equal(
    importsWhere(({ file, imported }) => layerOf(imported) < layerOf(file)),
    [],
  );
});

test('risk modes have one entry point', () => {
  const entry = join('modes', 'index.ts');
  assert.equal(
    importsWhere(
      ({ file, imported }) => folderOf(imported) === 'modes' && folderOf(file) !== 'modes' && imported !== entry,
    ),
    [],
  );
});

test('gates/ runs no git', () => {
  assert.equal(
    importsWhere(
      ({ file, imported, typeOnly }) => folderOf(file) === 'gates' && folderOf(imported) === 'git' && !typeOnly,
    ),
    [],
  );
});

test('only git/ and lib/ start processes', () => {
  const starters = files.filter(({ text }) => text.includes('node:child_process')).map(({ file }) => folderOf(file));
  assert.equal(
    [...new Set(starters)].filter((folder) => folder !== 'git' && folder !== 'lib'),
    [],
  );
});

test.run();
