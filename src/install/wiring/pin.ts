// Points git at the clone's own hooks, in a way that outlasts tools that set core.hooksPath.
//
// Git takes the last value that it reads, and `git config` writes into a file's existing [core] section. So an include
// below that section overrides whatever a tool sets later. templates/husky/chain.sh runs that tool's hooks as well.
// No include has a condition: Claude Code makes no worktree in a repository whose settings depend on one.
import { appendFileSync, existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { textOrEmpty, writeAtomic } from '../../lib/files.ts';
import { sha256 } from '../../lib/hash.ts';
import { withSlashes } from '../../lib/platform.ts';
import { SHIMS_FOLDER, wiringPath } from './paths.ts';

const OUR_INCLUDE = 'gates/wiring-1/gitconfig$';
/** Keeps a [core] section above the include, in a worktree's config that would have none. */
const PLACEHOLDER = 'core.pinnedBy';
/** A clone may have one path on the host and another in a container. */
const KEPT_LOCATIONS = 2;

export function pinHooksPath(repo: Repo): void {
  writeIncludedFiles(repo);
  for (const file of worktreeConfigs(repo)) pin(repo, file);
  // With a second include beside theirs, a team's `git config include.path FILE` would fail from then on.
  if (hasOwnInclude(repo) && gitConfig(repo, 'core.bare', '--local', '--type=bool') !== 'true') {
    git(repo, ['config', 'extensions.worktreeConfig', 'true']);
    removeInclude(repo, sharedConfig(repo));
  } else {
    pin(repo, sharedConfig(repo));
  }
}

export function unpinHooksPath(repo: Repo): void {
  for (const file of [sharedConfig(repo), ...worktreeConfigs(repo)].filter((path) => existsSync(path))) {
    removeInclude(repo, file);
    tryGit(repo, ['config', '--file', file, '--unset-all', PLACEHOLDER]);
    if (textOrEmpty(file).trim() === '') rmSync(file);
  }
}

const sharedConfig = (repo: Repo) => join(repo.commonDir, 'config');

/** Git reads these after the shared config, once extensions.worktreeConfig is on. */
function worktreeConfigs({ commonDir }: Repo): string[] {
  const parent = join(commonDir, 'worktrees');
  const linked = existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
  const gitDirs = [commonDir, ...linked.filter((folder) => existsSync(join(folder, 'commondir')))];
  return gitDirs.map((folder) => join(folder, 'config.worktree'));
}

const hasOwnInclude = (repo: Repo) =>
  tryGit(repo, ['config', '--local', '--get-all', 'include.path', `!${OUR_INCLUDE}`]) !== undefined;

function removeInclude(repo: Repo, file: string): void {
  tryGit(repo, ['config', '--file', file, '--unset-all', 'include.path', OUR_INCLUDE]);
}

/** Puts the include after every setting that could override it. */
function pin(repo: Repo, file: string): void {
  const included = withSlashes(relative(dirname(file), wiringPath(repo, 'gitconfig')));
  const settings = (tryGit(repo, ['config', '--file', file, '--list']) ?? '').split('\n');
  if (settings.findLast((setting) => /^(core|include|includeif)\./.test(setting)) === `include.path=${included}`)
    return;
  if (file !== sharedConfig(repo)) git(repo, ['config', '--file', file, '--replace-all', PLACEHOLDER, 'install-gates']);
  removeInclude(repo, file);
  // `git config --add` would use an [include] section further up.
  appendFileSync(file, `${textOrEmpty(file).endsWith('\n') ? '' : '\n'}[include]\n\tpath = ${included}\n`);
}

/**
 * Linked worktrees need an absolute path, and one that leads nowhere would turn every hook off. So that path is in a
 * file which is itself included by its absolute path. Once the clone has moved, git skips it and takes husky's shims.
 */
export function writeIncludedFiles(repo: Repo): void {
  const here = `${withSlashes(realpathSync(repo.commonDir))}/gates/wiring-1`;
  const earlier = textOrEmpty(wiringPath(repo, 'locations')).split('\n');
  const locations = [...earlier.filter((path) => path !== '' && path !== here), here].slice(-KEPT_LOCATIONS);
  const fileFor = (location: string) => `gitconfig-${sha256(location).slice(0, 16)}`;
  const includes = locations.map((path) => section('include', 'path', `${path}/${fileFor(path)}`));
  writeAtomic(wiringPath(repo, fileFor(here)), section('core', 'hooksPath', `${here}/hooks`));
  writeAtomic(wiringPath(repo, 'gitconfig'), section('core', 'hooksPath', SHIMS_FOLDER) + includes.join(''));
  writeAtomic(wiringPath(repo, 'locations'), `${locations.join('\n')}\n`);
}

const section = (name: string, key: string, value: string) =>
  `[${name}]\n\t${key} = "${value.replace(/["\\]/g, '\\$&')}"\n`;
