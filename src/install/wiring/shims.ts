import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import husky from 'husky';
import type { Repo } from '../../git/repo.ts';
import { gitFields } from '../../git/run.ts';
import { GatesError } from '../../report/error.ts';
import { writeAtomic } from '../../shell/files.ts';
import { readTemplate } from '../../shell/package.ts';
import { runProgram } from '../../shell/program.ts';
import { earlierHooks } from './earlier-hooks.ts';
import { GATE_HOOKS, SHIMS_FOLDER, shimPath, TRACKED_SHIMS, wiringPath } from './paths.ts';

export function runHusky(repo: Repo): void {
  const folder = process.cwd();
  process.chdir(repo.root);
  const problem = husky();
  process.chdir(folder);
  if (problem) throw new GatesError(`husky could not set up the hooks: ${problem}`);
}

/** The gates' hooks go through husky's own shims. Every other hook gets a relay, which also runs the earlier hook. */
export function writeShims(repo: Repo): void {
  runHusky(repo);
  const inRepo = (name: string) => join(repo.root, shimPath(name));
  const relay = readTemplate('husky/relay');
  const earlier = earlierHooks(repo).map((file) => basename(file));
  const names = new Set([...readdirSync(join(repo.root, SHIMS_FOLDER)), ...earlier]);
  names.delete('.gitignore');

  // earlier.sh restores from these spares whatever a checkout or `git clean` takes away.
  rmSync(wiringPath(repo, 'shims'), { recursive: true, force: true });
  for (const name of names) {
    const isHook = name !== 'h' && name !== 'husky.sh';
    writeAtomic(wiringPath(repo, 'shims', name), isHook ? relay : readFileSync(inRepo(name)), isHook ? 0o755 : 0o644);
    if (GATE_HOOKS.includes(name)) chmodSync(inRepo(name), 0o755);
    else if (isHook) writeAtomic(inRepo(name), relay, 0o755);
  }
  writeAtomic(inRepo('.gitignore'), `*\n${TRACKED_SHIMS.map((name) => `!${name}\n`).join('')}`);
  if (earlier.length > 0) relayInOtherWorktrees(repo);
}

/** core.hooksPath is shared, so worktrees that have no shims would lose the earlier hooks. */
function relayInOtherWorktrees(repo: Repo): void {
  const worktrees = gitFields(repo, ['worktree', 'list', '--porcelain', '-z'])
    .filter((field) => field.startsWith('worktree '))
    .map((field) => field.slice('worktree '.length));
  for (const cwd of worktrees.filter((folder) => existsSync(join(folder, '.git')))) {
    runProgram('sh', [wiringPath(repo, 'earlier.sh')], {
      cwd,
      env: { ...process.env, gates_wiring: wiringPath(repo) },
    });
  }
}
