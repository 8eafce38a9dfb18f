// Reads a check's shell text as a list of steps, and says for each whether its failure can reach the exit code.
// It decides only for the programs whose end no hook saw, and it can only withhold a pass.
import { posix } from 'node:path';
import type { Command, If, Statement, SyntaxNode } from 'unbash';
import { CONFIG_PATH } from '../config/paths.ts';
import { library } from '../lib/library.ts';
import { PACKAGE_MANAGERS, programName, readShellCall, splitAssignments, unwrap } from '../lib/shell.ts';
import { isCollectedTest } from '../lib/test-paths.ts';
import { isTestProgram } from '../reports/programs.ts';
import { runnerStartedBy, scriptOf } from '../reports/runners.ts';
import type { Role } from './roles.ts';
import { calledScripts, type Script, withOptions } from './scripts.ts';
import { workspaceCalls } from './workspace-scripts.ts';

/** A way in which a failure ends as exit 0. */
export interface Mask {
  kind: keyof typeof MASKS;
  /** The command as it is written in the script. */
  text: string;
  script: Script;
  /** For a condition: whether its branches do more than print, so that a later step may act on the failure. */
  leavesTrace?: boolean;
}

/** A command that could fail because of the code. */
export interface Step {
  words: string[];
  script: Script;
  mask?: Mask;
}

/** All that a check's command is seen to run. */
export interface Reading {
  steps: Step[];
  /** The steps of each script that it runs in a workspace's packages. */
  packages: Step[][];
  scripts: Script[];
}

const MASKS = {
  ignored: {
    effect: 'passes even when it fails',
    fix: 'Take out the "||" and what follows it (in a recipe, the leading "-")',
  },
  background: { effect: 'runs in the background, so its result is lost', fix: 'Take out the "&"' },
  sequence: {
    effect: 'can fail unseen, as only the last command counts',
    fix: 'Join the commands with "&&", or start with "set -e"',
  },
  chain: {
    effect: 'can fail unseen, as "set -e" does not stop in an "&&" chain',
    fix: 'Join the next command with "&&" too',
  },
  condition: {
    effect: 'can fail unseen, as the "if" does nothing about a failure',
    fix: 'Add "exit 1" to the branch for a failure',
  },
  pipe: {
    effect: 'can fail unseen, as pipefail does not reach this shell',
    fix: 'Take out the pipe, or run it with bash -o pipefail',
  },
};

/** Most commands are just words, which spares a commit the loading of the parser. */
const PLAIN_WORDS = /^[\w.][\w@:,./= -]*$/;
const MAX_CALL_DEPTH = 8;
const MAX_QUOTE_LENGTH = 70;

/** Commands that prepare, print or clean up. They test nothing. */
const CHORES = new Set(
  `: cat cd chmod clear cp cut date echo export head kill killall local ls mkdir mv pkill printf pwd rimraf rm rmdir sed set
  shift sleep sort tail tee touch tr trap true uniq unset wait wc yes`.split(/\s+/),
);
const PRINTERS = ['true', ':', 'echo', 'printf', 'cat', 'head', 'tail'];
const TEARDOWN =
  /^(?:docker|podman)(?:[ -]compose(?: -[fp] \S+)*| container| network| volume)? (?:down|kill|rm|stop)\b|^find .* -delete$/;
/** As in `wait "$pid"`, whose exit code is the job's. It may stand below the loop that starts the jobs. */
const WAIT_FOR_JOB = /\bwait +"?\$[\w{}"]+ *(?:;|$|\|\| *(?:exit 1|\w+=))/m;

/** A check's command, as it runs in the folder `root`. */
export function checkScript(root: string, text: string): Script {
  return { root, text, path: CONFIG_PATH, folder: '.', errexit: true, pipefail: true };
}

export function readCommand(root: string, command: string): Reading {
  const scripts: Script[] = [];
  const steps = stepsOf(checkScript(root, command), scripts);
  const calls = steps.flatMap(({ words, script }) => workspaceCalls(innerCommand(words), script));
  return { steps, packages: calls.map((call) => stepsOf(call, scripts)), scripts };
}

const pathsIn = ({ script }: Step, words: readonly string[]) => words.map((word) => posix.join(script.folder, word));

/** Takes the masks off the test files that were seen to exit 0, as nothing of theirs was hidden. */
export function afterPasses(steps: readonly Step[], passed: readonly string[]): Step[] {
  const hasPassed = (step: Step) => {
    const files = pathsIn(step, step.words).filter((file) => isCollectedTest(file) || passed.includes(file));
    return files.length > 0 && files.every((file) => passed.includes(file));
  };
  return steps.map((step) => (step.mask && hasPassed(step) ? { ...step, mask: undefined } : step));
}

/** As in `for t in tests/*; do "$t"; done`. */
function isLoopedProgram(words: readonly string[], { text }: Script): boolean {
  const variable = /^(?:\.\/)?\$\{?([a-z_]+)\}?$/.exec(words.join(' '))?.[1];
  return variable !== undefined && new RegExp(`\\b(?:for|read(?: -\\w+)*) +${variable}\\b`).test(text);
}

/** Whether a step starts a test file by its path. Its first line may then name an interpreter that no hook reaches. */
export function startsTestFile(step: Step, isTest = isTestProgram): boolean {
  const [program = ''] = innerCommand(step.words);
  return isLoopedProgram(step.words, step.script) || (program.includes('/') && pathsIn(step, [program]).some(isTest));
}

/** Whether a step is seen to start a runner with no hook, or a test file. */
export function startsTests(step: Step): boolean {
  const command = innerCommand(step.words);
  const scripts = pathsIn(step, scriptOf(command).slice(0, 1));
  const isInterpreted = scriptOf(command) !== command && scripts.some(isTestProgram);
  return isInterpreted || startsTestFile(step) || runnerStartedBy(command) !== undefined;
}

const isComparison = ({ words: [program = '['] }: Step): boolean => ['[', 'test'].includes(program);

export const isCondition = ({ mask }: Step): boolean => mask?.kind === 'condition';

/** The mask that makes exit code 0 worthless. Any check must be able to fail, and a test check must fail with its tests. */
export function fatalMask(steps: readonly Step[], role: Role): Mask | undefined {
  // Most conditions only ask a question, so one counts only where it may be the tests.
  const last = steps.findLast((step) => !isCondition(step));
  const cannotFail = steps.every(({ mask }) => mask);
  if (role !== 'test') return cannotFail ? last?.mask : undefined;
  if (cannotFail) return steps.findLast((step) => !isCondition(step) || !isComparison(step))?.mask;
  const mayBeTests = (step: Step) => {
    if (isCondition(step)) return startsTests(step);
    const isOneLiner = step.mask?.kind === 'sequence' && !step.mask.script.isFile;
    return isOneLiner || (!isComparison(step) && step.words.some(isCollectedTest)) || startsTestFile(step);
  };
  return last?.mask ?? steps.find((step) => step.mask && mayBeTests(step))?.mask;
}

/** The same for a whole command. */
export function fatalMaskIn({ steps, packages }: Reading, role: Role, passed: readonly string[] = []) {
  const lists = role === 'test' ? [steps, ...packages] : [steps];
  return lists.map((list) => fatalMask(afterPasses(list, passed), role)).find(Boolean);
}

/** Of scripts with no step, the one to blame. A `run` that only prints is there for all to see in the config. */
export const idleScript = (scripts: readonly Script[]): Script | undefined =>
  scripts.findLast(({ path }) => path !== CONFIG_PATH);

export function describeMask({ kind, text, script }: Mask): { why: string; fix: string } {
  return { why: `${quote(text)} ${MASKS[kind].effect}`, fix: `${MASKS[kind].fix} in ${script.path}` };
}

export function quote(text: string): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return `\`${line.length > MAX_QUOTE_LENGTH ? `…${line.slice(-MAX_QUOTE_LENGTH)}` : line}\``;
}

/** The steps of a script and of those that it calls, in order. `scripts` collects every script that was read. */
export function stepsOf(outer: Script, scripts: Script[] = [], depth = 0): Step[] {
  const steps: Step[] = [];
  // A function, a sourced file or a trap may end the script at a failure.
  const mayStopItself = /^\s*(?:\.|source) |\btrap\b.*\bERR\b|\w\s*\(\)|^\s*function /m.test(outer.text);
  let script = outer;
  scripts.push(outer);
  const maskOf = (kind: Mask['kind'], { pos, end }: SyntaxNode): Mask => ({
    kind,
    text: script.text.slice(pos, end),
    script,
  });

  const visitCommand = (words: string[], mask: Mask | undefined): void => {
    script = scriptAfter(innerCommand(words), script);
    if (isChore(words)) return;
    const called = depth < MAX_CALL_DEPTH ? calledScripts(words, script) : [];
    const inner: Step[] =
      called.length > 0 ? called.flatMap((each) => stepsOf(each, scripts, depth + 1)) : [{ words, script }];
    // A test script's own end may be seen, so its caller's mask stays on the call.
    if (mask && called.some(({ isFile, path }) => isFile && isTestProgram(path))) {
      steps.push(...inner.filter((step) => step.mask), { words, script, mask });
      return;
    }
    // `exit 1` ends the script wherever it stands.
    steps.push(...inner.map((step) => ({ ...step, mask: step.mask ?? (words[0] === 'exit' ? undefined : mask) })));
  };

  const visitList = (statements: readonly Statement[], inherited: Mask | undefined): void => {
    for (const [index, statement] of statements.entries()) {
      const later = statements.slice(index + 1);
      if (statement.background) {
        // A server may well start in the background, ahead of the tests.
        const isAwaited =
          later.some((next) => doesWork(next) || /wait\s+\S/.test(script.text.slice(next.pos, next.end))) ||
          (script.errexit && WAIT_FOR_JOB.test(script.text.slice(statement.end)));
        if (!isAwaited) visit(statement, maskOf('background', statement));
        else if (!later.some(doesWork)) visit(statement, inherited);
        continue;
      }
      const { command } = statement;
      const isLost = later.length > 0 && !keepsExitCode(later, script);
      const isChain = command.type === 'AndOr' && !command.operators.includes('||');
      if (isLost && !script.errexit && !mayStopItself) visit(statement, inherited ?? maskOf('sequence', statement));
      else if (isLost && isChain) visitParts(command.commands, inherited ?? maskOf('chain', statement), inherited);
      else visit(statement, inherited);
      if (isExit(command)) return;
    }
  };

  const visitParts = (parts: readonly SyntaxNode[], earlier: Mask | undefined, last: Mask | undefined): void => {
    for (const part of parts) visit(part, part === parts.at(-1) ? last : earlier);
  };

  const loopMask = (node: SyntaxNode): Mask | undefined => {
    if (node.type !== 'For' || script.errexit || mayStopItself) return undefined;
    const last = node.body.commands.at(-1)?.command;
    return last?.type === 'Command' && isLoopedProgram(commandWords(last), script)
      ? maskOf('sequence', node)
      : undefined;
  };

  const conditionMask = (node: If): Mask | undefined => {
    const leavesTrace = !onlyPrints(node, script.text);
    return leavesTrace && mayStopItself ? undefined : { ...maskOf('condition', node.clause), leavesTrace };
  };

  const visit = (node: SyntaxNode, mask: Mask | undefined): void => {
    const { forEachChild } = library('unbash');
    if (endsAtFirstCommand(node)) return;
    if (node.type === 'Command') visitCommand(commandWords(node), mask);
    else if (node.type === 'TestCommand' || node.type === 'ArithmeticCommand') steps.push({ words: [], script, mask });
    else if (node.type === 'Script' || node.type === 'CompoundList') visitList(node.commands, mask);
    else if (node.type === 'Pipeline' && !script.pipefail)
      visitParts(node.commands, mask ?? maskOf('pipe', node), mask);
    else if (node.type === 'AndOr' && node.operators.at(-1) === '||') {
      const isIgnored = alwaysPasses(node.commands.at(-1) as SyntaxNode);
      // Any other fallback is the script's own way to handle the failure.
      forEachChild(node, (child) => visit(child, isIgnored ? maskOf('ignored', node) : undefined));
    } else {
      // The condition of a loop is allowed to fail.
      const clause = 'clause' in node ? node.clause : undefined;
      const clauseMask = node.type === 'If' ? conditionMask(node) : undefined;
      forEachChild(node, (child) => visit(child, child === clause ? clauseMask : (mask ?? loopMask(node))));
    }
  };
  if (PLAIN_WORDS.test(outer.text)) visitCommand(outer.text.trim().split(/ +/), undefined);
  else visit(library('unbash').parse(outer.text), undefined);
  return depth === 0 ? withVerdicts(steps) : steps;
}

/** Takes the mask off each condition that a later step may act on, as `exit $failures` does. */
function withVerdicts(steps: readonly Step[]): Step[] {
  const lastThatCanFail = steps.findLastIndex(({ mask }) => !mask);
  return steps.map((step, index) =>
    step.mask?.leavesTrace && index < lastThatCanFail ? { ...step, mask: undefined } : step,
  );
}

/** Whether a script starts a program again when it has failed, as in `pytest || pytest --last-failed`. */
export function isRetrying({ text }: Script): boolean {
  const programOf = (node: SyntaxNode) => {
    const commands = commandsIn(node).map(commandWords);
    return innerCommand(commands.find((words) => !isChore(words)) ?? [])[0];
  };
  return library('unbash')
    .parse(text)
    .commands.some(({ command }) => {
      if (command.type !== 'AndOr' || command.operators.at(-1) !== '||') return false;
      const [first, second] = command.commands.slice(-2).map(programOf);
      return first !== undefined && first === second;
    });
}

const isExit = (node: SyntaxNode): boolean => node.type === 'Command' && commandWords(node)[0] === 'exit';

/** As in `true || jest` and `exit 0 && jest`. */
function endsAtFirstCommand(node: SyntaxNode): boolean {
  if (node.type !== 'AndOr') return false;
  const [first] = node.commands;
  if (first?.type !== 'Command' || !alwaysPasses(first)) return false;
  return isExit(first) || !node.operators.includes('&&');
}

/** Whether the next statement reads the exit code, or passes it on by a bare `exit`. */
function keepsExitCode([next]: readonly Statement[], { text }: Script): boolean {
  return /\$\?|PIPESTATUS|^exit;?\s*$/.test(text.slice(next?.pos, next?.end));
}

function scriptAfter([program, ...args]: readonly string[], script: Script): Script {
  if (program === 'set') return withOptions(script, args);
  return program === 'cd' && args[0] ? { ...script, folder: posix.join(script.folder, args[0]) } : script;
}

export const commandWords = ({ name, prefix, args }: Command): string[] => [
  ...prefix.flatMap((part) =>
    part.type === 'Assignment' && part.value.type === 'Word' ? `${part.name}=${part.value.value}` : [],
  ),
  ...[...(name ? [name] : []), ...args].map((word) => (word.type === 'Word' ? word.value : '')),
];

/** The program and its arguments, without assignments and wrappers. `only` limits which wrappers are taken off. */
export function innerCommand(words: readonly string[], only?: readonly string[]): string[] {
  const { command } = splitAssignments(words);
  const [typed = '', ...args] = command;
  const program = programName(typed);
  // What follows these is usually the name of a script, not of a program.
  const runsScript =
    program === 'node' || readShellCall(program, args) || (PACKAGE_MANAGERS.has(program) && args[0] !== 'exec');
  const wrapped = runsScript || (only && !only.includes(program)) ? undefined : unwrap(program, args);
  return wrapped?.words?.length && !wrapped.folders?.length ? innerCommand(wrapped.words, only) : command;
}

export function commandsIn(node: SyntaxNode): Command[] {
  const commands = node.type === 'Command' ? [node] : [];
  library('unbash').forEachChild(node, (child) => {
    commands.push(...commandsIn(child));
  });
  return commands;
}

function isChore(words: readonly string[]): boolean {
  const [program, code = '0'] = innerCommand(words);
  if (program === 'exit') return code === '0' || code === '$?';
  // An assignment has the exit code of the command that it substitutes.
  if (program === undefined) return !words.some((word) => /\$\((?!\()|`/.test(word));
  return CHORES.has(program) || TEARDOWN.test(innerCommand(words).join(' '));
}

const doesWork = (node: SyntaxNode): boolean => !commandsIn(node).map(commandWords).every(isChore);

/** Whether, as the right side of `||`, it turns a failure into a pass. */
function alwaysPasses(node: SyntaxNode): boolean {
  const commands = commandsIn(node).map((command) => innerCommand(commandWords(command)));
  const passes = ([program = '', code]: string[]) => PRINTERS.includes(program) || (program === 'exit' && code === '0');
  return commands.length > 0 && commands.every(passes);
}

/** Whether the branches of an `if` leave nothing behind: no variable, no file and no other path through the script. */
function onlyPrints(node: If, text: string): boolean {
  const branches = [node.then, ...node.elif, node.else].filter((branch) => branch !== undefined);
  const programs = branches.flatMap(commandsIn).map((command) => innerCommand(commandWords(command))[0] ?? '');
  const countsOrWrites = /\(\(|>(?!&)/.test(text.slice(node.then.pos, node.end));
  return !countsOrWrites && programs.every((program) => PRINTERS.includes(program));
}
