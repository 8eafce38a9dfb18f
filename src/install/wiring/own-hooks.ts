// The hooks that git runs. They are in the git directory, where no checkout can change them.
import { lstatSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git, tryGit } from '../../git/run.ts';
import { writeAtomic } from '../../lib/files.ts';
import { readTemplate } from '../../lib/package.ts';
import { launcherText, readArmedLauncher } from './launcher.ts';
import { gitHooksFolder, hookText, isExecutable, isWrittenByUs, otherHooks } from './other-hooks.ts';
import { ownHooksFolder, wiringPath } from './paths.ts';
import { isHook, type Scripts, writeScripts } from './shims.ts';

/** One for each hook that husky has a shim for, or that another tool uses. */
export function writeOwnHooks(repo: Repo, huskyFiles: Scripts): void {
  const names = [...huskyFiles.keys(), ...otherHooks(repo).map((file) => basename(file))].filter(isHook);
  const launcher = readArmedLauncher(repo);
  if (launcher) writeAtomic(wiringPath(repo, 'hook-launcher'), launcherText(launcher));
  writeAtomic(wiringPath(repo, 'hooks.sh'), readTemplate('husky/chain.sh'));
  writeAtomic(wiringPath(repo, 'husky.sh'), huskyFiles.get('husky.sh') ?? '');
  writeScripts(ownHooksFolder(repo), new Map(names.map((name) => [name, hookText(name)])));
}

/** Removes what earlier releases wrote for hooks that started in .husky/_. */
export function removeReplacedWiring(repo: Repo): void {
  for (const name of ['chain.sh', 'earlier.sh', 'earlier-folder', 'shims']) {
    rmSync(wiringPath(repo, name), { recursive: true, force: true });
  }
  for (const hook of ['prepare-commit-msg', 'commit-msg', 'post-commit']) {
    const file = join(gitHooksFolder(repo), hook);
    const isOurs = isExecutable(file) && isWrittenByUs(readFileSync(file, 'utf8'));
    if (isOurs && !lstatSync(file).isSymbolicLink()) rmSync(file);
  }
}

const CONFIG_HOOK = 'hook.install-gates';
// Git adds the hook's arguments to the end.
const CONFIG_HOOK_COMMAND = [
  'gates_wiring=.git',
  '[ -d .git ] || gates_wiring=$(git rev-parse --git-common-dir)',
  'gates_wiring=$gates_wiring/gates/wiring-1 gates_hook=watch',
  '[ -f "$gates_wiring/hooks.sh" ] || exit 0',
  '. "$gates_wiring/hooks.sh"',
  'gates_watch',
].join('; ');

/** Git 2.54 and later run this one whatever core.hooksPath says. */
export function addConfigHook(repo: Repo): void {
  if (gitConfig(repo, `${CONFIG_HOOK}.command`) === CONFIG_HOOK_COMMAND) return;
  // Git refuses an event that has no command, so the command comes first.
  git(repo, ['config', `${CONFIG_HOOK}.command`, CONFIG_HOOK_COMMAND]);
  for (const event of ['pre-commit', 'pre-push']) git(repo, ['config', `${CONFIG_HOOK}.event`, event, event]);
}

export function removeConfigHook(repo: Repo): void {
  tryGit(repo, ['config', '--remove-section', CONFIG_HOOK]);
}
