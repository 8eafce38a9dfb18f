// Answers "will git run our hooks here?" by trying them. `arm`, `doctor`, `status` and the agents' hooks all ask here.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import type { Finding } from '../../findings/finding.ts';
import { gitConfig, type Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { tryOrUndefined } from '../../lib/error.ts';
import { textOrEmpty } from '../../lib/files.ts';
import { runProgram } from '../../lib/program.ts';
import { startsWithOurLine } from './hook-files.ts';
import { foreignPart, isExecutable, isHuskyShim, isWrittenByUs } from './other-hooks.ts';
import { GATE_HOOKS, LAUNCHER_PATH, wiringPath } from './paths.ts';

/** bin/dispatch.sh prints this in place of running a gate. */
const ANSWER = 'install-gates answers';

export interface HooksOff {
  cause: string;
  fix: string;
}

/** Undefined if each of these hooks reaches the gates. `repo.env` stands for the environment that git would have. */
export function whyHooksAreOff(repo: Repo, hooks: readonly string[] = GATE_HOOKS): HooksOff | undefined {
  const files = git(repo, ['rev-parse', ...hooks.flatMap((hook) => ['--git-path', `hooks/${hook}`])]).split('\n');
  for (const file of files.map((path) => resolve(repo.root, path))) {
    const problem = refuseToTry(repo, file) ?? tryHook(repo, file);
    if (problem) return overrideIn(repo) ?? problem;
  }
  return undefined;
}

export const describeHooksOff = ({ cause }: HooksOff): string => `git does not run the gates here: ${cause}`;

/** `jj git push` runs no git hook, however the clone is wired. */
export function jujutsuWarnings(repo: Repo): Finding[] {
  if (!existsSync(join(repo.root, '.jj'))) return [];
  return [
    {
      code: 'install/wiring',
      severity: 'warn',
      message: 'jj runs no git hook, so only CI judges what `jj git push` sends',
      fix: 'Push with: git push origin BOOKMARK\nTo add the CI job: git gates install --ci github',
    },
  ];
}

/** What `arm`, `status` and an agent's start hook say when work could leave this clone unjudged. */
export function hookWarnings(repo: Repo): Finding[] {
  const off = whyHooksAreOff(repo);
  if (!off) return jujutsuWarnings(repo);
  const warning: Finding = { code: 'install/wiring', severity: 'warn', message: describeHooksOff(off), fix: off.fix };
  return [warning, ...jujutsuWarnings(repo)];
}

function armCommand(repo: Repo): string {
  const isArmed = existsSync(wiringPath(repo, 'launcher')) && gitConfig(repo, 'alias.gates') !== undefined;
  return `Turn the hooks on: ${isArmed ? 'git gates' : `sh ${LAUNCHER_PATH}`} arm`;
}

/** Somebody else's script is never started, since it could do anything, such as deploy. */
function refuseToTry(repo: Repo, file: string): HooksOff | undefined {
  const hook = basename(file);
  const off = (cause: string) => ({ cause, fix: armCommand(repo) });
  if (!existsSync(file)) return off(`there is no ${hook} hook at ${file}`);
  if (!isExecutable(file)) return off(`${file} is not executable`);
  // To sh, a carriage return is part of the command, so the script is read as it is.
  const text = tryOrUndefined(() => readFileSync(file, 'utf8')) ?? '';
  if (isWrittenByUs(text)) return undefined;
  if (foreignPart(text) !== undefined || !isHuskyShim(text)) return off(`${file} is another tool's hook`);
  const hookFile = resolve(file, '../..', hook);
  return startsWithOurLine(textOrEmpty(hookFile)) ? undefined : off(`${hookFile} does not start with the gates' line`);
}

function tryHook(repo: Repo, file: string): HooksOff | undefined {
  const env = { ...process.env, ...repo.env, GATES_PROBE: ANSWER };
  const { status, stdout, stderr } = runProgram('sh', [file], { cwd: repo.root, env, input: '' });
  if (stdout.includes(ANSWER)) return undefined;
  if (status === 0) return whyHuskyIsOff(repo);
  // The launcher's own message has the cause, and then the fix.
  const [cause = '', fix] = stderr.trim().split(/\n\s*\n\s*/);
  return { cause: `${basename(file)} fails: ${cause.replace(/^✖ /, '')}`, fix: fix ?? armCommand(repo) };
}

function whyHuskyIsOff(repo: Repo): HooksOff {
  if (process.env.HUSKY === '0') return { cause: 'HUSKY=0 is set', fix: 'unset HUSKY' };
  const startUp = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'husky/init.sh');
  if (!existsSync(startUp)) return { cause: 'a hook ends before it reaches them', fix: armCommand(repo) };
  return { cause: `${startUp} ends each hook early`, fix: `Take the line with HUSKY=0 or exit out of ${startUp}` };
}

/** Nothing that `arm` writes can outrank the environment. */
function overrideIn(repo: Repo): HooksOff | undefined {
  if (!gitConfig(repo, 'core.hooksPath', '--show-scope')?.startsWith('command\t')) return undefined;
  return {
    cause: 'the environment sets core.hooksPath',
    fix: 'Use a shell that does not set it in GIT_CONFIG_COUNT or GIT_CONFIG_PARAMETERS. A coding agent that sets it needs its own hooks: git gates install --agent NAME',
  };
}
