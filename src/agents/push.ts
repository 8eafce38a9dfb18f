// Judges a push before the agent runs it, wherever git would not run the pre-push hook for it.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { usualRemote } from '../branch/remote.ts';
import { currentBranch, openRepo, type Repo } from '../git/repo.ts';
import { git, tryGit } from '../git/run.ts';
import { whyHooksAreOff } from '../install/wiring/probe.ts';
import { textOrEmpty, withTempFolder, writeAtomic } from '../lib/files.ts';
import { packagePath } from '../lib/package.ts';
import { withSlashes } from '../lib/platform.ts';
import { runProgram } from '../lib/program.ts';
import { readOptions } from '../lib/shell.ts';
import { printable, shellQuote } from '../lib/text.ts';
import { describeError } from '../output/exit.ts';
import { deny, type HookInput, type Reply } from '../vendors/vendor.ts';
import type { Call } from './command-line.ts';
import { type Push, readPushes } from './push-commands.ts';
import { gatedCloneRoot } from './worktree.ts';

/** An agent lets the call go ahead when its hook runs out of time, so the answer must come well before that. */
const TIME_LIMIT_MS = 40_000;
/** Agents cut a hook's text at 10,000 characters. */
const MAX_VERDICT_LENGTH = 8000;
const WHY = "Git's hooks do not run for this command, so the gates judge the push before it starts.";
const PUSH_ALONE = `${WHY} For that it must be a plain command of its own, with the remote and branch spelled out. Run the other commands first, then: git push origin HEAD`;
const USE_GIT_PUSH = "This way of pushing skips this repository's gates. Name the branch in: git push origin BRANCH";
const scriptPushes = (path: string) =>
  `Git's hooks do not run for this command, and a script in ${printable(path)} pushes. Ask the person to run it, or take its steps one by one, ending with: git push origin HEAD`;
const STILL_RUNNING = `${WHY} No verdict came in time. Run the checks first, which stores their result, and push again: git gates check`;

export function onPushes(calls: readonly Call[], input: HookInput): Reply | undefined {
  const { pushes, isPlain } = readPushes(calls, input.cwd);
  const deadline = Date.now() + TIME_LIMIT_MS;
  try {
    for (const push of pushes) {
      // A folder that the command line has yet to make, or to work out, is taken for part of this clone.
      const folder = push.cwd !== undefined && existsSync(push.cwd) ? push.cwd : undefined;
      const root = gatedCloneRoot(folder ?? input.cwd);
      if (!root) continue;
      const repo = openRepo(root);
      if (push.kind === 'hookless') return deny(USE_GIT_PUSH);
      if (runsPrePush(repo, input)) continue;
      if (push.kind === 'script' && hasConfiguredHook(repo)) continue;
      if (push.kind === 'script') return deny(scriptPushes(push.path));
      const args = isPlain && folder ? argumentsOf(repo, push) : undefined;
      const refusal = args ? rehearse(repo, args, deadline) : PUSH_ALONE;
      if (refusal) return deny(refusal);
    }
    return undefined;
  } catch (error) {
    return deny(`${WHY}\n${describeError(error)}`);
  }
}

function runsPrePush(repo: Repo, { turnsGitHooksOff }: HookInput): boolean {
  return !turnsGitHooksOff && !whyHooksAreOff(repo, ['pre-push']);
}

/** Since git 2.54, a hook that the config names runs whatever `core.hooksPath` says. */
function hasConfiguredHook(repo: Repo): boolean {
  return tryGit(repo, ['hook', 'list', 'pre-push'])?.split('\n').includes('install-gates') ?? false;
}

/** The rehearsal comes before the person's permission, so it takes no option that starts a program, and no URL. */
const SAFE_OPTIONS = new Set(
  [
    '-u --set-upstream -f --force --force-with-lease --force-if-includes --atomic -d --delete --prune',
    '--all --branches --mirror --tags --follow-tags --no-follow-tags -o --push-option',
    '-q --quiet -v --verbose --porcelain --progress --no-progress -n --dry-run',
  ]
    .join(' ')
    .split(' '),
);

/** The arguments of a `git push` that sends the same. Undefined if that cannot be known. */
function argumentsOf(repo: Repo, push: Push): string[] | undefined {
  if (push.kind === 'branch') return [usualRemote(repo, currentBranch(repo))?.name ?? 'origin', 'HEAD'];
  if (push.kind !== 'git' || push.args.some((arg) => /[$`]/.test(arg))) return undefined;
  const { options, operands } = readOptions(push.args, { valued: '-o --push-option' });
  const [remote] = operands;
  const isKnownRemote = remote === undefined || git(repo, ['remote']).split('\n').includes(remote);
  return isKnownRemote && options.every(({ name }) => SAFE_OPTIONS.has(name)) ? push.args : undefined;
}

/**
 * Gives the reason to refuse the push, if there is one. In a dry run git itself works out which refs would go where,
 * and hands them to a pre-push hook. That hook is the gate alone, so no other hook uploads or publishes anything.
 */
function rehearse(repo: Repo, args: readonly string[], deadline: number): string | undefined {
  return withTempFolder('rehearsal', (folder) => {
    const hook = join(folder, 'pre-push');
    const gate = `sh ${shellQuote(withSlashes(packagePath('bin/dispatch.sh')))} hook pre-push "$@"`;
    // Git runs the hook once for each push URL, and the first refusal stands.
    const script = [
      '#!/bin/sh',
      '# Written by install-gates.',
      '[ ! -f "$0.status" ] || [ "$(cat "$0.status")" = 0 ] || exit 0',
      'rm -f "$0.status"',
      `${gate} >"$0.output" 2>&1`,
      'echo $? >"$0.status"',
    ];
    writeAtomic(hook, `${script.join('\n')}\n`, 0o755);
    const dryRun = runProgram('git', ['-c', `core.hooksPath=${folder}`, 'push', '--dry-run', ...args], {
      cwd: repo.root,
      env: { ...process.env, gates_node: withSlashes(process.execPath), GIT_TERMINAL_PROMPT: '0' },
      timeout: Math.max(1, deadline - Date.now()),
    });
    const status = textOrEmpty(`${hook}.status`).trim();
    const isRefused = status !== '' && status !== '0';
    if (isRefused) return textOrEmpty(`${hook}.output`).trim().slice(0, MAX_VERDICT_LENGTH) || STILL_RUNNING;
    if (dryRun.status === undefined) return STILL_RUNNING;
    if (status === '0') return undefined;
    return `${WHY} A dry run of it gave no verdict:\n${dryRun.output}\nMend that, and push again: git push`;
  });
}
