// Lists the programs that an agent's command line would start, each with its arguments, folder and redirections.
import { isAbsolute, resolve } from 'node:path';
import type { Command, CommandArgument, Redirection, SyntaxNode } from 'unbash';
import { library } from '../lib/library.ts';
import { optionValues, programName, readOptions, splitAssignment, splitAssignments, unwrap } from '../lib/shell.ts';
import { windowsScript } from './powershell.ts';

/** One program that a command line starts. A bare assignment or redirection is a call with no program. */
export interface Call {
  program: string;
  args: string[];
  /** The whole command, with its wrappers. */
  words: string[];
  /** Undefined after a `cd` to a place that only the shell can work out. */
  cwd: string | undefined;
  /** The programs that start it, such as `env` and `xargs`. */
  wrappers: string[];
  /** The variables that it sets, for itself or for what follows. */
  env: Map<string, string>;
  inputFiles: string[];
  outputFiles: string[];
  /** Those of `outputFiles` that it only adds to. */
  appendedFiles: string[];
  /** Whether its standard output goes to a file. */
  isSaved: boolean;
  /** A here-document or here-string. */
  stdin: string | undefined;
  isPiped: boolean;
}

interface Shell {
  cwd: string | undefined;
  /** A loop's variable holds all of its values at once. */
  variables: Map<string, string[]>;
  depth: number;
}

const MAX_SCRIPT_DEPTH = 8;
const MAX_NODE_DEPTH = 200;
const MAX_VALUE_LENGTH = 4096;
const VARIABLE = /\$(?:(\w+)|\{(\w+)\})/g;
const DECLARERS = ['export', 'declare', 'typeset', 'readonly', 'local'];
export const FOLDER_CHANGERS = ['cd', 'pushd', 'set-location', 'push-location'];
const SUBSHELLS = ['Subshell', 'CommandExpansion', 'ProcessSubstitution'];

/** Every call in a command line, seen through wrappers, substitutions and nested shells. Nothing is run. */
export function callsIn(script: string, cwd: string | undefined): Call[] {
  const known = ['HOME', 'CLAUDE_PROJECT_DIR'].flatMap((name) => {
    const value = process.env[name];
    return value ? [[name, [value]] as [string, string[]]] : [];
  });
  return callsInScript(script, { cwd, variables: new Map(known), depth: 0 });
}

/** Where a path leads from a folder; undefined where that depends on something not known here. */
export function resolveTypedPath(cwd: string | undefined, path: string): string | undefined {
  if (/[$`]/.test(path) || path === '-') return undefined;
  return cwd === undefined && !isAbsolute(path) ? undefined : resolve(cwd ?? '', path);
}

function callsInScript(script: string, outer: Shell): Call[] {
  if (outer.depth > MAX_SCRIPT_DEPTH) return [];
  const { parse, forEachChild } = library('unbash');
  const calls: Call[] = [];
  const visit = (node: SyntaxNode, shell: Shell, isPiped: boolean, depth: number): void => {
    if (depth > MAX_NODE_DEPTH) return;
    const inner = SUBSHELLS.includes(node.type) ? { ...shell } : shell;
    if (node.type === 'For') shell.variables.set(node.name.value, expandAll(node.wordlist ?? [], shell));
    const feedsPipe = (child: SyntaxNode) => node.type === 'Pipeline' && child !== node.commands.at(-1);
    forEachChild(node, (child) => visit(child, inner, feedsPipe(child), depth + 1));
    if (node.type === 'Command') calls.push(...callsOf(node, shell, isPiped));
    if (node.type === 'Redirected') calls.push(bareCall(node.redirects, shell, isPiped));
  };
  visit(parse(script), { ...outer, depth: outer.depth + 1 }, false, 0);
  return calls;
}

function callsOf({ name, prefix, args, redirects }: Command, shell: Shell, isPiped: boolean): Call[] {
  const call = bareCall(redirects, shell, isPiped);
  const assignments = prefix.filter((part) => part.type === 'Assignment');
  let words = expandAll([...assignments, ...(name ? [name] : []), ...args], shell);
  call.words = words;
  for (let wrappers = 0; wrappers < MAX_SCRIPT_DEPTH; wrappers++) {
    const { assignments: variables, command } = splitAssignments(words);
    assign(call, variables);
    const [program = '', ...rest] = command;
    Object.assign(call, { program: programName(program), args: rest });
    const script = windowsScript(call.program, rest);
    const wrapped = script === undefined ? unwrap(call.program, rest, call.stdin) : { script };
    if (!wrapped) break;
    call.wrappers.push(call.program);
    call.cwd = (wrapped.folders ?? []).reduce(resolveTypedPath, call.cwd);
    if (wrapped.script !== undefined) return [call, ...callsInScript(wrapped.script, { ...shell, cwd: call.cwd })];
    words = wrapped.words ?? [];
  }
  applyToShell(call, shell);
  return [call];
}

function applyToShell(call: Call, shell: Shell): void {
  const { program, args, env } = call;
  if (DECLARERS.includes(program)) assign(call, args);
  if (program === '' || DECLARERS.includes(program)) {
    for (const [name, value] of env) shell.variables.set(name, value.length > MAX_VALUE_LENGTH ? [] : [value]);
  }
  if (FOLDER_CHANGERS.includes(program)) shell.cwd = resolveTypedPath(shell.cwd, readOptions(args).operands[0] ?? '-');
  if (program === 'popd' || program === 'pop-location') shell.cwd = undefined;
}

function assign(call: Call, words: readonly string[]): void {
  for (const [name, value] of words.map(splitAssignment)) if (value !== undefined) call.env.set(name, value);
}

function bareCall(redirects: readonly Redirection[], shell: Shell, isPiped: boolean): Call {
  const files = (sign: string, among = redirects) =>
    among.flatMap((redirect) => {
      if (redirect.type !== 'Redirect' || !redirect.operator.includes(sign) || !redirect.target) return [];
      const isDescriptor = redirect.operator.endsWith('&') && /^(\d+|-)$/.test(redirect.target.value);
      return isDescriptor ? [] : expandAll([redirect.target], shell);
    });
  const here = redirects.findLast((redirect) => redirect.type !== 'Redirect');
  const stdin = here?.type === 'HereDoc' ? here.body.text : here?.target?.value;
  const redirected = { inputFiles: files('<'), outputFiles: files('>'), appendedFiles: files('>>') };
  const ofStdout = redirects.filter(
    ({ descriptor }) => descriptor?.type !== 'FileDescriptor' || descriptor.value === 1,
  );
  const isSaved = files('>', ofStdout).length > 0;
  return {
    program: '',
    args: [],
    words: [],
    wrappers: [],
    cwd: shell.cwd,
    env: new Map(),
    ...redirected,
    isSaved,
    stdin,
    isPiped,
  };
}

function expandAll(words: readonly CommandArgument[], shell: Shell): string[] {
  return words.flatMap((word) => {
    if (word.type === 'Word') return expand(word.value.replace(/^~(?=\/|$)/, '$$HOME'), shell);
    const values = word.value.type === 'Word' ? expand(word.value.value, shell) : [];
    return values.map((value) => `${word.name}=${value}`);
  });
}

/** Fills in the variables that the command line itself has set. The rest stay as they were typed. */
function expand(word: string, { variables, cwd }: Shell): string[] {
  const valuesOf = (name = '') => (name === 'PWD' && cwd ? [cwd] : (variables.get(name) ?? []));
  const most = [...word.matchAll(VARIABLE)].reduce((n, [, a, b]) => Math.max(n, valuesOf(a ?? b).length), 1);
  return Array.from({ length: most }, (_, index) =>
    word.replace(VARIABLE, (typed, a, b) => valuesOf(a ?? b)[index] ?? valuesOf(a ?? b)[0] ?? typed),
  );
}

export interface GitCall {
  subcommand: string;
  args: string[];
  cwd: string | undefined;
  /** Whether an option or variable names the repository, so that the folder says nothing about it. */
  namesRepository: boolean;
  /** What `-c` and `--config-env` set. */
  settings: [key: string, value: string | undefined][];
}

export function readGitCall(call: Call): GitCall {
  const valued = '-c -C --config-env --git-dir --work-tree --namespace --attr-source';
  const { options, operands } = readOptions(call.args, { valued, stopsAtOperand: true });
  const [subcommand = '', ...args] = operands;
  return {
    subcommand,
    args,
    cwd: optionValues(options, '-C').reduce(resolveTypedPath, call.cwd),
    namesRepository: call.env.has('GIT_DIR') || optionValues(options, '--git-dir').length > 0,
    settings: optionValues(options, '-c', '--config-env').map(splitAssignment),
  };
}
