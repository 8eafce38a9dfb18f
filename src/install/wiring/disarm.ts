import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { gitConfig, type Repo, statePath } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { removeIfEmpty } from '../apply.ts';
import { ALIAS } from './arm.ts';
import { EARLIER_PATH_KEY, hooksPath, isHuskyPath } from './earlier-hooks.ts';
import { SHIMS_FOLDER, wiringPath } from './paths.ts';
import { runHusky } from './shims.ts';

/** Gives a clone back the hooks that it had. Call it once the gates' own files are gone from .husky. */
export function disarm(repo: Repo): void {
  const earlierPath = gitConfig(repo, EARLIER_PATH_KEY, '--local');
  git(repo, ['rm', '-r', '--quiet', '--cached', '--force', '--sparse', '--ignore-unmatch', '--', SHIMS_FOLDER]);
  rmSync(join(repo.root, SHIMS_FOLDER), { recursive: true, force: true });
  removeIfEmpty(repo, '.husky');

  if (isHuskyPath(repo, hooksPath(repo))) {
    if (isHuskyPath(repo, earlierPath)) runHusky(repo);
    tryGit(repo, earlierPath ? ['config', 'core.hooksPath', earlierPath] : ['config', '--unset', 'core.hooksPath']);
  }
  if (existsSync(wiringPath(repo, 'displaced'))) {
    const folder = git(repo, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
    cpSync(wiringPath(repo, 'displaced'), folder, { recursive: true, force: isHuskyPath(repo, folder) });
  }

  if (gitConfig(repo, 'alias.gates') === ALIAS) tryGit(repo, ['config', '--unset', 'alias.gates']);
  tryGit(repo, ['config', '--remove-section', 'gates']);
  rmSync(statePath(repo), { recursive: true, force: true });
}
