// The settings that a new install writes. An upgrade must not change any verdict, so `doctor` only suggests them to
// older installs.
import { CONFIG_PATH } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import type { Repo } from '../git/repo.ts';
import type { Setting } from './config-file.ts';
import { nodeAt } from './json-text.ts';
import { readUserFile } from './user-file.ts';

const RECOMMENDED: { path: string[]; value: unknown; benefit: string }[] = [
  {
    path: ['scope', 'allow'],
    value: ['tests', 'changelog'],
    benefit: 'lets new tests and changelog lines through with no plan',
  },
  { path: ['tests', 'guard'], value: 'block', benefit: 'blocks a push that disables an existing test' },
  {
    path: ['parallel'],
    value: true,
    benefit: 'runs the checks at the same time; one that needs the output of another then names it in "after"',
  },
];

export const recommendedSettings = (): Setting[] => RECOMMENDED.map(({ path, value }) => [path, value]);

/** Suggests only keys that the config leaves out: any value that it sets is the team's choice. */
export function suggestSettings(repo: Repo): Finding[] {
  const text = readUserFile(repo, CONFIG_PATH) ?? '{}';
  return RECOMMENDED.filter(({ path }) => !nodeAt(text, path)).map(({ path, value, benefit }) => ({
    code: 'install/recommended',
    severity: 'note',
    path: CONFIG_PATH,
    message: `${asJson(path, value)} ${benefit}`,
    fix: `Once the target has this version of install-gates, add what you want to ${CONFIG_PATH}.`,
  }));
}

function asJson([key, ...rest]: readonly string[], value: unknown): string {
  return `"${key}": ${rest.length > 0 ? `{ ${asJson(rest, value)} }` : JSON.stringify(value)}`;
}
