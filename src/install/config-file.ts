// Writes .gates/config.json and its schema.

import { CONFIG_PATH } from '../config/paths.ts';
import { parseConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { readTemplate } from '../lib/package.ts';
import type { FileEdit } from './edit.ts';
import { withValue } from './json-text.ts';
import { readUserFile, rewrite } from './user-file.ts';

const SCHEMA_PATH = '.gates/config.schema.json';
const NEW_CONFIG = { $schema: './config.schema.json', version: 1 };
const LIST = /^(.*\[)\n +(".*"(?:,\n +".*")*)\n +\]/gm;
const LINE_WIDTH = 80;

export type Setting = [path: string[], value: unknown];

/** Changes only the given settings: the rest of an existing file, comments included, stays as it is. */
export function configWith(
  repo: Repo,
  settings: readonly Setting[],
  isNew = false,
): { config: Config; edits: FileEdit[] } {
  const original = isNew ? undefined : readUserFile(repo, CONFIG_PATH);
  const start = original ?? `${JSON.stringify(NEW_CONFIG, null, 2)}\n`;
  const changed = settings.reduce((draft, [path, value]) => withValue(draft, path, value), start);
  const text = original ? changed : changed.replace(LIST, onOneLine);
  const schema = readTemplate('config.schema.json');
  const edits = [
    ...rewrite(repo, CONFIG_PATH, 'the policy', () => text),
    // The repository's formatter may have laid it out its own way.
    ...rewrite(repo, SCHEMA_PATH, 'help for editors', (kept) =>
      withoutSpace(kept) === withoutSpace(schema) ? kept : schema,
    ),
  ];
  return { config: parseConfig(text), edits };
}

/** As formatters write a short list, so that a new file passes the repository's own lint. */
function onOneLine(list: string, start: string, items: string): string {
  const line = `${start}${items.replace(/\n +/g, ' ')}]`;
  return line.length < LINE_WIDTH ? line : list;
}

const withoutSpace = (text: string) => text.replace(/\s/g, '');

export const configRemovals = (): FileEdit[] => [
  { path: CONFIG_PATH, content: null, why: 'the policy' },
  { path: SCHEMA_PATH, content: null, why: 'help for editors' },
];
