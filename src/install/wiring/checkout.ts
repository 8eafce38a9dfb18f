// Keeps our files checked out and staged despite a sparse checkout, ignore rules or core.fileMode=false.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { YARN_PLUGIN_PATH } from '../../config/paths.ts';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git, gitFields } from '../../git/run.ts';
import { GatesError } from '../../lib/error.ts';
import { shellQuote } from '../../lib/text.ts';
import { GATE_HOOKS, OWN_FOLDERS, shimPath, TRACKED_SHIMS } from './paths.ts';

const isSparse = (repo: Repo) => gitConfig(repo, 'core.sparseCheckout', '--type=bool') === 'true';

/** A sparse checkout without these folders has no hooks. */
export function widenSparseCheckout(repo: Repo): void {
  if (!isSparse(repo)) return;
  const listed = git(repo, ['sparse-checkout', 'list']).split('\n');
  const missing = OWN_FOLDERS.filter((folder) => !listed.includes(folder));
  if (missing.length > 0) git(repo, ['sparse-checkout', 'add', ...missing]);
}

/** A tracked file at or below one of these paths that the sparse checkout leaves out. */
export function findHiddenFile(repo: Repo, paths: readonly string[]): string | undefined {
  if (paths.length === 0 || !isSparse(repo)) return undefined;
  return gitFields(repo, ['ls-files', '-z', '-t', '--', ...paths])
    .filter((entry) => entry.startsWith('S '))
    .map((entry) => entry.slice(2))
    .find((path) => !existsSync(join(repo.root, path)));
}

/** Writing a file that the sparse checkout hides would replace its content unseen. */
export function refuseHiddenFiles(repo: Repo, paths: readonly string[]): void {
  const hidden = findHiddenFile(repo, paths);
  if (hidden === undefined) return;
  throw new GatesError(
    `${hidden} is outside the sparse checkout`,
    `git sparse-checkout add ${shellQuote(hidden.split('/')[0] ?? hidden)}`,
  );
}

/** Stages and returns the few files that `git add` would get wrong: ignored ones, and hooks where git sees no execute bit. */
export function stageOverlooked(repo: Repo, written: readonly string[]): string[] {
  const paths = [...written, ...TRACKED_SHIMS.map(shimPath)].filter(
    (path) => /^\.(gates|husky)\//.test(path) || path.endsWith(YARN_PLUGIN_PATH),
  );
  const listIndex = () => gitFields(repo, ['ls-files', '-z', '--stage', '--', ...paths]);
  const before = listIndex();
  const ignored = gitFields(repo, ['ls-files', '-z', '--others', '--ignored', '--exclude-standard', '--', ...paths]);
  if (ignored.length > 0) git(repo, ['add', '--force', '--', ...ignored]);
  if (gitConfig(repo, 'core.fileMode', '--type=bool') === 'false') {
    git(repo, ['add', '--force', '--chmod=+x', '--', ...GATE_HOOKS.map(shimPath)]);
  }
  const changed = listIndex().filter((entry) => !before.includes(entry));
  return changed.map((entry) => entry.slice(entry.indexOf('\t') + 1));
}
