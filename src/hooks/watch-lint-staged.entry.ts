// Runs inside a lint-staged that the user's own hook started, before its code (see bin/commit-watch.sh).
// Records the run, and gives it the same protection as a run of ours.
import { once } from 'node:events';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRepo, type Repo } from '../git/repo.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { packagePath } from '../lib/package.ts';
import { startProgram } from '../lib/program.ts';
import { describeError } from '../output/exit.ts';
import { printError } from '../output/terminal.ts';
import { stopWatching } from './repo.ts';
import { isNoBackupWarning } from './staged-tasks.ts';
import { confirmAndStage } from './task-runs.ts';
import { type SessionOptions, startTaskSession } from './task-session.ts';

/** lint-staged would hide with a patch or the stash, so the session takes these flags over. */
const HIDING_FLAGS = ['--hide-unstaged', '--hide-all'];

exitOnError(() => {
  if (process.env.GATES_TASKS_AGAIN) return muteBackupWarning();
  const { GATES_WATCH_FILE: file = '', GATES_WATCH_ID: id = '' } = process.env;
  const [script = '', ...args] = process.argv.slice(1);
  const repo = tryOrUndefined(openRepo);
  // The user's hook may run tests that use lint-staged in repositories of their own.
  if (!repo || realpathSync(repo.gitDir) !== realpathSync(dirname(file))) return;
  if (args.some((arg) => /^(-h|--help|-V|--version)$/.test(arg))) return;
  writeFileSync(file, id);
  stopWatching();
  const hasNoStashFlag = /no-stash/.test(readFileSync(script, 'utf8')) || majorVersion(script) > 10;
  if (hasNoStashFlag) protect(repo, { hides: whatToHide(args) });
});

function whatToHide(args: readonly string[]): SessionOptions['hides'] {
  if (args.includes('--hide-all')) return 'all';
  // With --diff, lint-staged stages whole files that were not staged, and so would commit their edits.
  const hasDiff = args.some((arg) => arg === '--diff' || arg.startsWith('--diff='));
  return hasDiff || args.includes('--hide-unstaged') ? 'unstaged' : undefined;
}

function protect(repo: Repo, options: SessionOptions): void {
  const session = startTaskSession(repo, options);
  process.argv = [...process.argv.filter((arg) => !HIDING_FLAGS.includes(arg)), '--no-stash'];
  muteBackupWarning();
  // An exit by force leaves no time for a second run, so nothing is staged.
  const endEarly = () => exitOnError(() => session.end(false));
  process.on('exit', endEarly);
  process.once('beforeExit', async (code) => {
    process.off('exit', endEarly);
    try {
      if (!(await confirmAndStage(repo, session.end(code === 0), runAgain, options))) process.exitCode ||= 1;
    } catch (error) {
      exitWith(error);
    }
  });
}

function muteBackupWarning(): void {
  delete process.env.GATES_TASKS_AGAIN;
  const { warn } = console;
  console.warn = (...parts) => isNoBackupWarning(parts[0]) || warn(...parts);
}

async function runAgain(): Promise<boolean> {
  const args = ['--require', packagePath('dist/hooks/watch-lint-staged.cjs'), ...process.argv.slice(1)];
  const child = startProgram(process.execPath, args, {
    stdio: 'inherit',
    env: { ...process.env, GATES_TASKS_AGAIN: '1' },
  });
  const [status] = await once(child, 'exit');
  return status === 0;
}

function majorVersion(script: string): number {
  const manifest = tryOrUndefined(() => readFileSync(join(realpathSync(script), '../../package.json'), 'utf8'));
  return Number.parseInt(JSON.parse(manifest ?? '{}').version, 10);
}

function exitOnError(job: () => void): void {
  try {
    job();
  } catch (error) {
    exitWith(error);
  }
}

function exitWith(error: unknown): never {
  printError(describeError(error));
  process.exit(2);
}
