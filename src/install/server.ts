// Installs and removes the pre-receive hook of a bare repository.

import {
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { gitConfig, isBareRepo, openBareRepo, typedPath } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { writeAtomic } from '../lib/files.ts';
import { packagePath, readTemplate } from '../lib/package.ts';
import { isWithin } from '../lib/platform.ts';
import { shellQuote } from '../lib/text.ts';
import { copyPackage, isSameBuild, PACKAGE_NAME } from './package/files.ts';

const HOOK = 'pre-receive';
/** Gitea and Forgejo own `pre-receive` and write it anew, but it runs every file in this folder, where theirs is `gitea`. */
const FORGE_FOLDER = 'pre-receive.d';
const MARK = '# Written by install-gates.';

export interface ServerChange {
  verb: 'add' | 'modify' | 'move' | 'delete';
  /** Absolute. */
  path: string;
  why: string;
}

export interface ServerInstall {
  changes: ServerChange[];
  /** The hooks folder, where it lies outside the repository and so may serve others too. */
  sharedFolder?: string;
}

type PendingChange = ServerChange & { apply: () => void };
type Layout = ReturnType<typeof layoutAt>;

/** Writes or renews the pre-receive hook of the bare repository at `folder`, with a copy of the package beside it. */
export function installServer(dryRun = false, folder = typedPath('.')): ServerInstall {
  const layout = layoutAt(folder);
  const { copy, besideForge } = layout;
  const hook = besideForge ?? layout.hook;
  const script = readTemplate('server/pre-receive').replace('__NODE__', () => shellQuote(process.execPath));
  const changes: PendingChange[] = [];
  if (!isCurrentBuild(copy)) {
    const apply = () => copyPackage(packagePath(), copy);
    changes.push({ verb: existsSync(copy) ? 'modify' : 'add', path: copy, why: 'a copy of the package', apply });
  }
  const isOurs = isOurHook(hook);
  if (!besideForge && !isOurs && existsOrIsLink(hook)) changes.push(keepEarlierHook(layout));
  if (!isOurs || readFileSync(hook, 'utf8') !== script || !(statSync(hook).mode & 0o100)) {
    const apply = () => writeAtomic(hook, script, 0o755);
    changes.push({ verb: isOurs ? 'modify' : 'add', path: hook, why: 'judges every push', apply });
  }
  if (besideForge) changes.push(...removeMainHook(layout));
  return applyChanges(changes, layout, dryRun);
}

/** Puts back the hook that was there before. */
export function uninstallServer(dryRun = false, folder = typedPath('.')): ServerInstall {
  const layout = layoutAt(folder);
  const { copy, besideForge } = layout;
  const changes = removeMainHook(layout);
  if (besideForge && isOurHook(besideForge)) changes.push(deleteHook(besideForge));
  if (existsSync(copy)) {
    changes.push({
      verb: 'delete',
      path: copy,
      why: 'a copy of the package',
      apply: () => rmSync(copy, { recursive: true }),
    });
  }
  return applyChanges(changes, layout, dryRun);
}

function removeMainHook(layout: Layout): PendingChange[] {
  const { hook, earlierHook } = layout;
  if (!isOurHook(hook)) return [];
  if (!existsOrIsLink(earlierHook)) return [deleteHook(hook)];
  return [
    { verb: 'modify', path: hook, why: 'the hook from before the install', apply: () => restoreEarlierHook(layout) },
  ];
}

function deleteHook(path: string): PendingChange {
  return { verb: 'delete', path, why: "the gates' hook", apply: () => rmSync(path) };
}

function applyChanges(changes: readonly PendingChange[], { sharedFolder }: Layout, dryRun: boolean): ServerInstall {
  for (const { apply } of dryRun ? [] : changes) apply();
  return { changes: changes.map(({ apply, ...change }) => change), sharedFolder };
}

function layoutAt(folder: string) {
  if (!isBareRepo(folder)) {
    throw new GatesError(
      `--server needs a bare repository, and ${folder} is not one`,
      'On the server, go to the folder that people push to, and run this again.',
    );
  }
  const repo = openBareRepo(folder);
  const named = resolve(repo.root, git(repo, ['rev-parse', '--git-path', 'hooks']));
  if (existsSync(named) && !statSync(named).isDirectory()) {
    const fix = gitConfig(repo, 'core.hooksPath') ? 'Name a folder: git config core.hooksPath hooks' : 'Move it away.';
    throw new GatesError(`${named} is not a folder, so no hook can run`, fix);
  }
  const hooks = existsSync(named) ? realpathSync(named) : named;
  const backupFolder = `${hooks}.before-gates`;
  const forgeHook = join(isOurHook(join(hooks, HOOK)) ? backupFolder : hooks, HOOK);
  const isForges = existsSync(join(hooks, FORGE_FOLDER, 'gitea')) && existsSync(forgeHook);
  return {
    hooks,
    backupFolder,
    hook: join(hooks, HOOK),
    besideForge: isForges ? join(hooks, FORGE_FOLDER, PACKAGE_NAME) : undefined,
    earlierHook: join(backupFolder, HOOK),
    copy: join(hooks, PACKAGE_NAME),
    sharedFolder: isWithin(repo.root, hooks) ? undefined : hooks,
  };
}

/** A hook may find its helpers by its own path, so it moves to a sibling folder that has links to all of them. */
function keepEarlierHook({ hooks, backupFolder, hook, earlierHook }: Layout): PendingChange {
  if (existsOrIsLink(earlierHook)) {
    throw new GatesError(
      `${hook} was replaced since the last install, which kept an earlier hook as ${earlierHook}`,
      `Merge what is still needed into the first, then run this again after: rm ${shellQuote(earlierHook)}`,
    );
  }
  const apply = () => {
    mkdirSync(backupFolder, { recursive: true });
    for (const name of readdirSync(hooks)) {
      const link = join(backupFolder, name);
      if (name !== HOOK && !existsOrIsLink(link)) symlinkSync(join('..', basename(hooks), name), link);
    }
    renameSync(hook, earlierHook);
  };
  return { verb: 'move', path: earlierHook, why: 'the hook that was here; it still runs, after the gates', apply };
}

function restoreEarlierHook({ backupFolder, hook, earlierHook }: Layout): void {
  renameSync(earlierHook, hook);
  for (const entry of readdirSync(backupFolder, { withFileTypes: true })) {
    if (entry.isSymbolicLink()) rmSync(join(backupFolder, entry.name));
  }
  // What the hook wrote beside itself, such as a log, stays.
  if (readdirSync(backupFolder).length === 0) rmdirSync(backupFolder);
}

function isCurrentBuild(copy: string): boolean {
  const isWhole = ['dist/cli/main.cjs', 'dist/hooks/pre-receive.cjs'].every((file) => existsSync(join(copy, file)));
  return isWhole && isSameBuild(copy, packagePath());
}

const isOurHook = (file: string) => existsSync(file) && readFileSync(file).includes(MARK);

/** Unlike existsSync, this is true for a broken link. */
const existsOrIsLink = (file: string) => lstatSync(file, { throwIfNoEntry: false }) !== undefined;
