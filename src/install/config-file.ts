import type { JSONPath } from 'jsonc-parser';
import { CONFIG_PATH } from '../config/paths.ts';
import { parseConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import type { Repo } from '../git/repo.ts';
import { readTemplate } from '../shell/package.ts';
import { append, nodeAt, replace } from './agents/json-text.ts';
import { readUserFile, rewrite } from './agents/user-file.ts';
import type { FileEdit } from './edit.ts';

const SCHEMA_PATH = '.gates/config.schema.json';
const NEW_CONFIG = { $schema: './config.schema.json', version: 1 };

export type Setting = [path: string[], value: unknown];

/** Changes only the given settings: the rest of an existing file, comments included, stays as it is. */
export function configWith(repo: Repo, settings: readonly Setting[]): { config: Config; edits: FileEdit[] } {
  const original = readUserFile(repo, CONFIG_PATH) ?? `${JSON.stringify(NEW_CONFIG, null, 2)}\n`;
  const text = settings.reduce((draft, [path, value]) => withValue(draft, path, value), original);
  const edits = [
    ...rewrite(repo, CONFIG_PATH, 'the policy', () => text),
    { path: SCHEMA_PATH, content: readTemplate('config.schema.json'), why: 'help for editors' },
  ];
  return { config: parseConfig(text), edits };
}

export const configRemovals = (): FileEdit[] => [
  { path: CONFIG_PATH, content: null, why: 'the policy' },
  { path: SCHEMA_PATH, content: null, why: 'help for editors' },
];

/** Sets a value in JSON text, making the objects above it as needed. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  if (nodeAt(text, path)) return replace(text, path, value);
  const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
  return nodeAt(text, parent) ? append(text, parent, key, value) : withValue(text, parent, { [key]: value });
}
