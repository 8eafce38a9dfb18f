// Doctor's findings about the configured checks: those that cannot start, cannot fail, never end or test nothing.

import {
  checkScript,
  commandsIn,
  commandWords,
  describeMask,
  fatalMaskIn,
  idleScript,
  innerCommand,
  isCondition,
  quote,
  readCommand,
} from '../../checks/masking.ts';
import { roleOf } from '../../checks/roles.ts';
import { calledScripts, readScriptRuns, type Script } from '../../checks/scripts.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Check, Config } from '../../config/schema.ts';
import type { Finding } from '../../findings/finding.ts';
import { matchPaths } from '../../gates/affected.ts';
import { listWorkingFiles } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { commandEnvironment } from '../../lib/environment.ts';
import { library } from '../../lib/library.ts';
import { runProgram } from '../../lib/program.ts';
import { programName } from '../../lib/shell.ts';
import { isPlaceholder } from '../suites.ts';

const SET_TEST = 'git gates install --test "THE COMMAND THAT RUNS YOUR TESTS"';
/** Wrappers that look for their program on the same PATH as the shell does. */
const PLAIN_WRAPPERS = ['command', 'cross-env', 'env', 'exec', 'nice', 'nohup', 'time', 'timeout'];

export function examineChecks(repo: Repo, { checks }: Config): Finding[] {
  if (Object.keys(checks).length === 0) {
    const message = 'no test command was found, so no test runs and commits carry no evidence';
    return [{ code: 'install/no-check', severity: 'warn', path: CONFIG_PATH, message, fix: `Name one: ${SET_TEST}` }];
  }
  return Object.entries(checks).flatMap(([name, check]) => {
    const script = checkScript(repo.root, check.run);
    const missing = whyUnstartable(script);
    if (!missing) return [...examineScript(name, check, script), ...examinePaths(repo, name, check.paths)];
    const fix = `Add what is missing, or change the check: ${SET_TEST}`;
    return {
      code: 'install/missing-command',
      severity: 'block',
      path: CONFIG_PATH,
      message: `the check "${name}" cannot pass: ${missing}`,
      fix,
    };
  });
}

function examineScript(name: string, check: Check, script: Script): Finding[] {
  const reading = readCommand(script.root, script.text);
  const { steps, scripts } = reading;
  const role = roleOf(name, check);
  if (steps.length === 0) {
    const idle = role === 'test' ? idleScript(scripts) : undefined;
    const message = `the check "${name}" tests nothing: ${quote((idle ?? script).text)} is a no-op`;
    const fix = `Have it run real tests: ${SET_TEST}`;
    return [{ code: 'install/no-op', severity: idle ? 'block' : 'warn', path: (idle ?? script).path, message, fix }];
  }
  const fatal = fatalMaskIn(reading, role);
  const suspects = steps.filter((step) => !isCondition(step));
  const masks = [...suspects.map(({ mask }) => mask), fatal].filter((mask) => mask !== undefined);
  // Report each kind once per file: a script with no `set -e` would have a finding on every line.
  const distinct = new Map(masks.map((mask) => [`${mask.kind} ${mask.script.path}`, mask]));
  const masked = [...distinct.values()].map((mask): Finding => {
    const { why, fix } = describeMask(mask);
    return {
      code: 'install/masked',
      severity: mask === fatal ? 'block' : 'warn',
      path: mask.script.path,
      message: `in the check "${name}", ${why}`,
      fix: `${fix}, then: git gates doctor`,
    };
  });
  const watching = steps
    .filter(({ words }) => watches(words))
    .map(
      ({ words, script: { path } }): Finding => ({
        code: 'install/watch-mode',
        severity: 'warn',
        path,
        message: `in the check "${name}", ${quote(words.join(' '))} runs in watch mode, so each commit would wait for the time-out`,
        fix: `Turn watch mode off in ${path}, or name a command that runs once: ${SET_TEST}`,
      }),
    );
  return [...masked, ...watching];
}

/** Whether a command waits for file changes instead of ending. */
function watches(words: readonly string[]): boolean {
  const [typed = '', ...args] = innerCommand(words);
  const program = programName(typed);
  if (args.some((arg) => /^--(watch(All)?=false|no-watch(All)?|run|single-run)$/.test(arg))) return false;
  if (args.some((arg, index) => /^--(watch(All)?(=true)?|looponfail)$/.test(arg) && args[index + 1] !== 'false'))
    return true;
  if (['nodemon', 'ptw', 'pytest-watch', 'watchexec'].includes(program)) return true;
  if (['ava', 'mocha', 'tsc', 'vitest'].includes(program) && args.includes('-w')) return true;
  if (['cargo', 'vitest', 'tsx'].includes(program)) return args[0] === 'watch';
  // These two watch unless they are told not to.
  const isCi = words.some((word) => /^CI=(?!false)./.test(word));
  return args[0] === 'test' && (program === 'ng' || (program === 'react-scripts' && !isCi));
}

/** With a misspelt entry, a stored pass would still be reused after the intended files change. */
function examinePaths(repo: Repo, name: string, paths: readonly string[]): Finding[] {
  const entries = paths.filter((entry) => entry !== '**' && !entry.startsWith('!'));
  const files = entries.length > 0 ? listWorkingFiles(repo) : [];
  return entries
    .filter((entry) => !files.some(matchPaths([entry])))
    .map((entry) => ({
      code: 'install/unmatched-path',
      severity: 'warn',
      path: CONFIG_PATH,
      message: `"${entry}" in the paths of the check "${name}" matches no file`,
      fix: `Correct or remove it in ${CONFIG_PATH}, then: git gates doctor`,
    }));
}

/** Only the first command is examined, since earlier commands may create later ones or put them on PATH. */
function whyUnstartable(script: Script): string | undefined {
  const { root } = script;
  const [first] = commandsIn(library('unbash').parse(script.text));
  const words = first ? innerCommand(commandWords(first), PLAIN_WRAPPERS) : [];
  const [program, ...args] = words;
  if (!program || /[$`~*]|^-/.test(program) || /PATH=|\(\)/.test(script.text)) return undefined;
  const env = commandEnvironment(root);
  if (runProgram('bash', ['-c', 'command -v -- "$0"', program], { cwd: root, env }).status === 1) {
    return `${program} is not ${program.includes('/') ? 'an executable file' : 'on PATH'}`;
  }
  const [run] = readScriptRuns(program, args);
  if (!run || args.includes('--if-present')) return undefined;
  const { name } = run;
  const called = calledScripts(words, script);
  if (called.some(({ text }) => isPlaceholder(text)))
    return `the "${name}" script is the placeholder that npm init writes`;
  // yarn and pnpm also run programs and commands of their own by such a name.
  return called.length === 0 && (program === 'npm' || name === 'test')
    ? `package.json has no "${name}" script`
    : undefined;
}
