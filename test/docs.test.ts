import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { jsonSchema } from '../scripts/write-schema.ts';
import { parseConfig } from '../src/config/read.ts';
import { FINDING_CODES } from '../src/findings/codes.ts';
import { projectRoot } from './support/sandbox.ts';

const read = (path) => readFileSync(join(projectRoot, path), 'utf8');
const filesIn = (folder, ending) =>
  readdirSync(join(projectRoot, folder), { recursive: true })
    .filter((file) => file.endsWith(ending))
    .map((file) => join(folder, file));
const pages = ['README.md', 'README.ja.md', ...filesIn('docs', '.md')];

/** The cells of each table row that starts with code. */
const rowsOf = (page) =>
  [...read(page).matchAll(/^\| `.*/gm)].map(([row]) =>
    row
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim().replaceAll('`', '')),
  );

function settingsOf(schema, key = '', isRequired = false) {
  if (key === 'checks') return settingsOf(schema.additionalProperties, 'checks.NAME');
  if (!schema.properties || key === 'modes.risk')
    return [[key, JSON.stringify(schema.default) ?? (isRequired ? 'required' : 'none')]];
  return Object.entries(schema.properties)
    .filter(([name]) => name !== '$schema')
    .flatMap(([name, child]) => settingsOf(child, key ? `${key}.${name}` : name, schema.required?.includes(name)));
}

test('the config reference has every key with its default, and a valid example', () => {
  assert.equal(
    rowsOf('docs/configuration.md').map((cells) => cells.slice(0, 2)),
    settingsOf(jsonSchema),
  );
  assert.equal(parseConfig(/```jsonc\n(.*?)```/s.exec(read('docs/configuration.md'))[1]).targets, [
    'main',
    'release/*',
  ]);
});

test('the list of findings has every code of the registry with its severities, and no other', () => {
  assert.equal(
    Object.fromEntries(rowsOf('docs/findings.md').map(([code, severities]) => [code, severities])),
    Object.fromEntries(Object.entries(FINDING_CODES).map(([code, severities]) => [code, severities.join(', ')])),
  );
});

test('every link between pages leads somewhere, and the README leads to every page', () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const dead = pages.flatMap((page) =>
    [
      ...read(page)
        .replace(/^```.*?^```|`[^`\n]*`/gms, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g),
    ]
      .filter(([, file, anchor]) => {
        const target = file ? join(dirname(page), file) : page;
        return !existsSync(join(projectRoot, target)) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  assert.equal(dead, []);
  const unlisted = filesIn('docs', '.md').filter(
    (page) => dirname(page) !== join('docs', 'adr') && !read('README.md').includes(`(${page.replaceAll('\\', '/')})`),
  );
  assert.equal(unlisted, []);
});

test('every message on the troubleshooting page is one that the product prints', () => {
  const source = ['src', 'bin', 'templates/husky']
    .flatMap((folder) => filesIn(folder, ''))
    .filter((file) => statSync(join(projectRoot, file)).isFile())
    .map(read)
    .join('\n')
    .replace(/^\s*(\/\/|\/?\*|# ).*/gm, '');
  const messages = [...read('docs/guides/troubleshooting.md').matchAll(/^### `(.+)`$/gm)].map(([, text]) => text);
  assert.ok(messages.length > 5);
  assert.equal(
    messages.filter((message) => !source.includes(message)),
    [],
  );
});

test('every config in a guide is valid', () => {
  const configs = filesIn('docs/guides', '.md').flatMap((page) => [...read(page).matchAll(/```jsonc\n(.*?)```/gs)]);
  assert.ok(configs.length > 5);
  for (const [, text] of configs) assert.is(parseConfig(text).version, 1, text);
});

test('both READMEs and the tutorial give the same install command', () => {
  const commands = ['README.md', 'README.ja.md', 'docs/guides/first-task.md'].map(
    (page) => /^node .*/m.exec(read(page))[0],
  );
  assert.is(new Set(commands).size, 1);
});

test.run();
