// Points git at the clone's own hooks, in a way that outlasts tools that set core.hooksPath.
//
// Git takes the last value that it reads, and `git config` writes into a file's existing [core] section. So an include
// below that section overrides whatever a tool sets later. templates/husky/chain.sh runs that tool's hooks as well.
import { existsSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Repo } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { textOrEmpty, writeAtomic } from '../../lib/files.ts';
import { withSlashes } from '../../lib/platform.ts';
import { wiringPath } from './paths.ts';

/** The condition is always true. It gives the include a section of its own, which git adds at the end of the file. */
const SECTION = 'includeIf.gitdir:**';
/** Keeps a [core] section above the include, in a worktree's config that would have none. */
const PLACEHOLDER = 'core.pinnedBy';
/** From the top of the main worktree. */
const RELATIVE_HOOKS_PATH = '.git/gates/wiring-1/hooks';

export function pinHooksPath(repo: Repo): void {
  writeIncludedFiles(repo);
  for (const file of configFiles(repo)) {
    const included = withSlashes(relative(dirname(file), wiringPath(repo, 'gitconfig')));
    if (isPinned(repo, file, included)) continue;
    if (file.endsWith('.worktree')) git(repo, ['config', '--file', file, PLACEHOLDER, 'install-gates']);
    tryGit(repo, ['config', '--file', file, '--remove-section', SECTION]);
    git(repo, ['config', '--file', file, `${SECTION}.path`, included]);
  }
}

export function unpinHooksPath(repo: Repo): void {
  for (const file of configFiles(repo).filter((path) => existsSync(path))) {
    tryGit(repo, ['config', '--file', file, '--remove-section', SECTION]);
    tryGit(repo, ['config', '--file', file, '--unset-all', PLACEHOLDER]);
    if (textOrEmpty(file).trim() === '') rmSync(file);
  }
}

/** The shared config, and each worktree's own, which git reads once a tool turns extensions.worktreeConfig on. */
function configFiles({ commonDir }: Repo): string[] {
  const parent = join(commonDir, 'worktrees');
  const linked = existsSync(parent) ? readdirSync(parent).map((name) => join(parent, name)) : [];
  const gitDirs = [commonDir, ...linked.filter((folder) => existsSync(join(folder, 'commondir')))];
  return [join(commonDir, 'config'), ...gitDirs.map((folder) => join(folder, 'config.worktree'))];
}

/** Whether the include comes after every setting that could override it. */
function isPinned(repo: Repo, file: string, included: string): boolean {
  const settings = (tryGit(repo, ['config', '--file', file, '--list']) ?? '').split('\n');
  const last = settings.findLast((setting) => /^(core|include|includeif)\./.test(setting));
  return last === `${SECTION.toLowerCase()}.path=${included}`;
}

/**
 * An absolute path that leads nowhere would turn every hook off, so it is used only while the clone is where it was
 * armed. After a move, or in a container, the main worktree takes the relative path, and others take husky's shims.
 */
function writeIncludedFiles(repo: Repo): void {
  const gitDir = withSlashes(realpathSync(repo.commonDir));
  const wiring = `${gitDir}/gates/wiring-1`;
  const pattern = gitDir.replace(/[[\]*?\\]/g, '\\$&');
  const includeIf = (where: string, file: string) => `[includeIf ${quoted(`gitdir:${where}`)}]\n\tpath = ${file}\n`;
  const hooksPath = (path: string) => `[core]\n\thooksPath = ${quoted(path)}\n`;
  const includes = [
    includeIf('**/.git', 'gitconfig-relative'),
    includeIf(pattern, 'gitconfig-absolute'),
    includeIf(`${pattern}/worktrees/*`, 'gitconfig-absolute'),
  ];
  writeAtomic(wiringPath(repo, 'gitconfig-relative'), hooksPath(RELATIVE_HOOKS_PATH));
  writeAtomic(wiringPath(repo, 'gitconfig-absolute'), hooksPath(`${wiring}/hooks`));
  writeAtomic(wiringPath(repo, 'gitconfig'), includes.join(''));
  writeAtomic(wiringPath(repo, 'location'), `${wiring}\n`);
}

const quoted = (text: string) => `"${text.replace(/["\\]/g, '\\$&')}"`;
