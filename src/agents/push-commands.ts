// Finds the pushes in an agent's command line, through git's aliases, the project's scripts and other programs that push.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { calledScripts, type Script } from '../checks/scripts.ts';
import { tryGit } from '../git/run.ts';
import { hasOption, PACKAGE_MANAGERS, readOptions, unwrap } from '../lib/shell.ts';
import { shellQuote } from '../lib/text.ts';
import { bypassesIn } from './bypass-detection.ts';
import { type Call, callsIn, FOLDER_CHANGERS, readGitCall } from './command-line.ts';

export type Push = { cwd: string | undefined } & (
  | { kind: 'git'; args: string[] }
  /** A forge's program, which may push the current branch. */
  | { kind: 'branch' }
  /** It runs git's hook where that is on, but what it sends cannot be told beforehand. */
  | { kind: 'unknown' }
  /** A line of a package script, a make recipe or a shell file. */
  | { kind: 'script'; path: string }
  /** It never runs git's hook. */
  | { kind: 'hookless' }
);

const MAX_ALIAS_DEPTH = 8;
const BRANCH_PUSHERS = ['gh pr create', 'gh pr new', 'glab mr create', 'glab mr new', 'hub pull-request'];
/** These leave every ref as it is. */
const BYSTANDERS = ['', ...FOLDER_CHANGERS, 'popd', 'pwd', 'echo', 'printf', 'true', 'cat', 'head', 'tail', 'grep'];
const GIT_BYSTANDERS = ['status', 'log', 'show', 'diff', 'rev-parse'];

/** `isPlain`: whether nothing else in the line could change what is pushed, between now and then. */
export function readPushes(calls: readonly Call[], agentFolder: string): { pushes: Push[]; isPlain: boolean } {
  const steps = calls.flatMap((call) => expandAlias(call, agentFolder, 0));
  const pushes = steps.map(readPush).filter((push) => push !== undefined);
  const isPlain = steps.every((step) => !steersGit(step) && (readPush(step) !== undefined || isBystander(step)));
  const seen = new Set<string>();
  return { pushes: [...pushes, ...steps.flatMap((step) => pushesInScripts(step, agentFolder, seen))], isPlain };
}

/** `seen` ends the search where scripts call each other. */
function pushesInScripts(call: Call, agentFolder: string, seen: Set<string>): Push[] {
  const pushes: Push[] = [];
  for (const { root, folder, path, text } of scriptsOf(call, agentFolder)) {
    const key = `${resolve(root, path)}\0${text}`;
    if (seen.has(key)) continue;
    seen.add(key);
    const cwd = resolve(root, folder);
    for (const inner of callsIn(text, cwd)) {
      const push = readPush(inner);
      if (push) pushes.push({ kind: 'script', path, cwd: push.cwd });
      pushes.push(...pushesInScripts(inner, cwd, seen));
    }
  }
  return pushes;
}

function scriptsOf({ words, cwd }: Call, agentFolder: string): Script[] {
  const line = { root: cwd ?? agentFolder, folder: '.', path: '', text: '', errexit: false, pipefail: false };
  const [program = '', verb = ''] = words;
  // These run the scripts around their name, such as `postversion`, although there is none of that name.
  const hasLifeCycle = PACKAGE_MANAGERS.has(program) && ['version', 'publish'].includes(verb);
  const commands = hasLifeCycle ? ['pre', '', 'post'].map((when) => [program, 'run', when + verb]) : [words];
  // The calls of a script that the line itself spells out are in its list already.
  return commands.flatMap((command) => calledScripts(command, line)).filter(({ path }) => path !== '');
}

function expandAlias(call: Call, agentFolder: string, depth: number): Call[] {
  if (call.program !== 'git' || depth > MAX_ALIAS_DEPTH) return [call];
  const { subcommand, args, cwd, settings } = readGitCall(call);
  if (subcommand === 'push' || subcommand === 'gates') return [call];
  const key = `alias.${subcommand}`.toLowerCase();
  const root = cwd !== undefined && existsSync(cwd) ? cwd : agentFolder;
  const given = settings.findLast(([name]) => name.toLowerCase() === key)?.[1];
  const alias = given ?? tryGit({ root }, ['config', '--get', key]);
  if (alias === undefined) return [call];
  const command = alias.startsWith('!') ? alias.slice(1) : `git ${alias}`;
  const inner = callsIn([command, ...args.map(shellQuote)].join(' '), cwd);
  const expanded = inner.flatMap((each) => expandAlias(each, agentFolder, depth + 1));
  // The call stays in the list if its own options matter too.
  return steersGit(call) ? [call, ...expanded] : expanded;
}

function readPush(call: Call): Push | undefined {
  if (call.program === 'git') return readGitPush(call);
  const { cwd } = call;
  const { options, operands } = readOptions(call.args, { valued: '-R --repo --repository' });
  const words = [call.program, ...operands];
  const startsWith = (command: string) => command.split(' ').every((word, index) => words[index] === word);
  if (startsWith('jj git push')) return { kind: 'hookless', cwd };
  if (BRANCH_PUSHERS.some(startsWith)) return { kind: 'branch', cwd };
  return startsWith('gh repo create') && hasOption(options, '--push') ? { kind: 'unknown', cwd } : undefined;
}

function readGitPush(call: Call): Push | undefined {
  const { subcommand, args, cwd, namesRepository } = readGitCall(call);
  const place = namesRepository ? undefined : cwd;
  // A bypass that gets this far was inside an alias.
  const skipsHook = subcommand === 'send-pack' || (subcommand === 'push' && bypassesIn(call).length > 0);
  if (skipsHook) return { kind: 'hookless', cwd: place };
  if (subcommand === 'push') return { kind: 'git', args, cwd: place };
  const isNested = ['subtree', 'submodule', 'rebase', 'for-each-repo'].includes(subcommand);
  // An alias that the line defines may be used later in the same line.
  const definesAlias = subcommand === 'config' && args.some((arg) => arg.startsWith('alias.'));
  const mentionsPush = args.some((arg) => /(^|[\s!])push(\s|$)/.test(arg));
  return (isNested || definesAlias) && mentionsPush ? { kind: 'unknown', cwd: place } : undefined;
}

/** Whether the call changes git's settings or repository, or takes arguments that the line does not show. */
function steersGit(call: Call): boolean {
  const setsVariable = [...call.env.keys()].some((name) => /^(GIT_(?!PAGER|TERMINAL_PROMPT)|HOME$|XDG_)/.test(name));
  if (setsVariable || call.wrappers.includes('xargs')) return true;
  return call.program === 'git' && readGitCall(call).settings.length > 0;
}

function isBystander(call: Call): boolean {
  if (call.program === 'git') return GIT_BYSTANDERS.includes(readGitCall(call).subcommand);
  // The calls of a nested shell's script are in the list themselves.
  return BYSTANDERS.includes(call.program) || unwrap(call.program, call.args, call.stdin)?.script !== undefined;
}
