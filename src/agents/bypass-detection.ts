// Recognises commands and edits that would get around the gates, such as --no-verify or removing a hook.
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { hasOption, type OptionGrammar, optionValues, readOptions } from '../lib/shell.ts';
import { filesWritten, type WrittenFile } from './command-files.ts';
import { type Call, callsIn, type GitCall, readGitCall } from './command-line.ts';
import { gatedCloneRoot } from './worktree.ts';

const INSTEAD = 'If a gate blocks, do what it says, or tell the person. To see where things stand: git gates status';

export const BYPASS_MESSAGES = {
  noVerify: `--no-verify (-n on a commit) skips this repository's gates. Run the command without it. ${INSTEAD}`,
  huskyOff: `HUSKY=0 turns this repository's gates off. Run the command without it. ${INSTEAD}`,
  hooksPath: `Changing core.hooksPath turns this repository's gates off. ${INSTEAD}`,
  hookFiles: `Removing or rewriting the hooks is a person's step. If they seem broken: git gates doctor`,
  hookRewrite: `Rewriting a hook can turn this repository's gates off. To change one, list it in the plan, and use your edit tool once a person has run: git gates approve`,
  approve: "Approving is a person's step. Say what needs approving and why, and ask them to run: git gates approve",
  waive: "Waiving is a person's step. Say why it is needed, and ask them to run: git gates waive GATE --reason TEXT",
  record: 'Approval records are written only by the command that a person runs: git gates approve',
  target: `What a branch is compared with is a person's choice, and only a fetch moves the remote's branches. ${INSTEAD}`,
  refusal: 'Only a person can reverse a refusal. Say why they should, and ask them to run: git gates approve',
  result: 'Stored results are written only by a real run: git gates check',
};
export type Bypass = keyof typeof BYPASS_MESSAGES;

/** The steps that `approval.allowAgents` opens to an agent. */
export const isApprovalStep = (bypass: Bypass): boolean => bypass === 'approve' || bypass === 'waive';

const HOOK_FILE = /\/\.husky\/(\*|gates|pre-\*|pre-commit|pre-merge-commit|commit-msg|pre-push)\/$/;
const MERGE_OPTIONS = '-m -F -s -X --message --file --strategy --strategy-option';
const COMMANDS_WITH_NO_VERIFY = new Map<string, OptionGrammar>(
  Object.entries({
    commit: {
      valued:
        '-m -F -C -c -t --message --file --author --date --template --trailer --fixup --squash --cleanup ' +
        '--reuse-message --reedit-message --pathspec-from-file',
      attached: 'uS',
    },
    push: { valued: '-o --push-option --repo --receive-pack --exec' },
    merge: { valued: MERGE_OPTIONS, attached: 'S' },
    pull: { valued: MERGE_OPTIONS, attached: 'Sr' },
    rebase: { valued: '-x -s -X --exec --onto', attached: 'Sr' },
    am: {},
  }),
);

/** The bypasses that a call attempts. A repository with no gates is left alone. */
export function bypassesIn(call: Call): Bypass[] {
  const git = call.program === 'git' ? readGitCall(call) : undefined;
  const { cwd } = git ?? call;
  const isElsewhere = !git?.namesRepository && cwd !== undefined && existsSync(cwd) && !gatedCloneRoot(cwd);
  // An exported variable outlasts the next `cd`.
  const inEnvironment = isElsewhere && git ? [] : byEnvironment(call);
  const inArguments = isElsewhere ? [] : git ? byGit(git) : byProgram(call);
  const text = [...call.args, call.stdin].join(' ');
  return [...inEnvironment, ...inArguments, ...filesWritten(call).flatMap((write) => bypassesOfWrite(write, text))];
}

/** `text` is what the file is given or loses, as far as that is known. */
export function bypassesOfWrite({ file, action }: WrittenFile, text: string): Bypass[] {
  const bypass = byPath(`/${file.replaceAll('\\', '/').toLowerCase()}/`, action, text);
  return bypass && (!isAbsolute(file) || gatedCloneRoot(file)) ? [bypass] : [];
}

/** `path` is in lower case, with a slash at each end. */
function byPath(path: string, action: WrittenFile['action'], text: string): Bypass | undefined {
  const removes = action === 'remove';
  if (path.includes('/.gates/approvals/') || (removes && /\/\.gates\/(\*?\/)?$/.test(path))) return 'record';
  if (path.includes('/.husky/_/') || (removes && (HOOK_FILE.test(path) || path.endsWith('/.husky/'))))
    return 'hookFiles';
  // Lines added to the end of a hook are the repository's own commands, which run beside the gate.
  if (HOOK_FILE.test(path) && (action === 'write' || path.endsWith('/gates/'))) return 'hookRewrite';
  if (/\/\.git\/gates\/wiring-\d+\//.test(path) || (removes && /\/\.git\/gates\*?\/(\*\/)?$/.test(path)))
    return 'hookFiles';
  if (path.includes('/.git/gates/refus')) return 'refusal';
  if (path.includes('/.git/gates/') && !removes) return 'result';
  const isGitConfig = /\/\.git\/(.*\/)?config(\.worktree)?\/$/.test(path);
  return isGitConfig && /hookspath|wiring-1/i.test(text) ? 'hooksPath' : undefined;
}

function byEnvironment({ env, program, args }: Call): Bypass[] {
  const isPowerShell = /^\$env:husky\b/.test(program) && /=\s*["']?0["']?$/.test([program, ...args].join(' '));
  if (env.get('HUSKY') === '0' || isPowerShell) return ['huskyOff'];
  const setsPath = [...env].some(([name, value]) => name.startsWith('GIT_CONFIG_') && /core\.hookspath/i.test(value));
  return setsPath ? ['hooksPath'] : [];
}

function byProgram({ program, args }: Call): Bypass[] {
  return program === 'gates' || program === 'install-gates' ? byGates(args) : [];
}

function byGates(args: readonly string[]): Bypass[] {
  const words = args.filter((arg) => !arg.startsWith('-'));
  // After `--`, a word that looks like a flag is none.
  const flags = args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
  if (isSet(flags, 'help') || (flags.includes('-h') && !args.includes('false'))) return [];
  // The plan event, given a made-up input, would pass for an accepted plan.
  if (['plan approve', 'agent plan'].includes(words.slice(0, 2).join(' '))) return ['approve'];
  if (words[0] === 'approve') return isSet(flags, 'list') ? [] : ['approve'];
  if (words[0] === 'waive') return ['waive'];
  return words[0] === 'uninstall' && !isSet(flags, 'dry-run') ? ['hookFiles'] : [];
}

/** Whether a boolean flag is given, and no other word takes it back. */
const isSet = (flags: readonly string[], name: string) =>
  flags.filter((flag) => flag.startsWith(`--${name}`) || flag === `--no-${name}`).join() === `--${name}` &&
  !flags.includes('false');

function byGit({ subcommand, args, settings, cwd }: GitCall): Bypass[] {
  const found = settings.flatMap(([key, value]) => bySetting(key, value, cwd));
  if (subcommand === 'gates') return [...found, ...byGates(args)];
  if (subcommand === 'config') return [...found, ...byConfig(args, cwd)];
  if (subcommand === 'update-ref') return [...found, ...byRefUpdate(args)];
  const grammar = COMMANDS_WITH_NO_VERIFY.get(subcommand);
  if (!grammar) return found;
  const { options } = readOptions(args, grammar);
  const skips = hasOption(
    options,
    '--no-verify',
    '--no-verif',
    '--no-veri',
    ...(subcommand === 'commit' ? ['-n'] : []),
  );
  const scripts = subcommand === 'rebase' ? optionValues(options, '-x', '--exec') : [];
  return [...found, ...(skips ? ['noVerify' as const] : scripts.flatMap((script) => byScript(script, cwd)))];
}

function byRefUpdate(args: readonly string[]): Bypass[] {
  const [ref] = readOptions(args, { valued: '-m' }).operands;
  return ref?.startsWith('refs/remotes/') ? ['target'] : [];
}

function byConfig(args: readonly string[], cwd: string | undefined): Bypass[] {
  const { options, operands } = readOptions(args, { valued: '-f -t --file --type --default --comment --value' });
  const hasVerb = /^(get|list|set|unset|(remove|rename)-section)$/.test(operands[0] ?? '');
  const verbs = [...options.map(({ name }) => name.slice(2)), ...(hasVerb ? operands.splice(0, 1) : [])];
  const [key = '', value] = operands;
  if (verbs.some((verb) => verb.startsWith('get'))) return [];
  if (verbs.some((verb) => /^re(m|n)/.test(verb)))
    return /^(core|hook\.install-gates|include)$/i.test(key) ? ['hooksPath'] : [];
  if (verbs.some((verb) => verb.startsWith('unset'))) return bySetting(key, undefined, cwd);
  return value === undefined ? [] : bySetting(key, value, cwd);
}

function bySetting(key: string, value: string | undefined, cwd: string | undefined): Bypass[] {
  if (key.toLowerCase() === 'core.hookspath') return value === '.husky/_' ? [] : ['hooksPath'];
  if (key.toLowerCase() === 'include.path' && value === undefined) return ['hooksPath'];
  if (['gates.target', 'gates.upstream'].includes(key.toLowerCase())) return ['target'];
  if (/^hook\.install-gates\./i.test(key)) return ['hookFiles'];
  if (!/^alias\./i.test(key) || value === undefined) return [];
  return byScript(value.startsWith('!') ? value.slice(1) : `git ${value}`, cwd);
}

const byScript = (script: string, cwd: string | undefined) => callsIn(script, cwd).flatMap(bypassesIn);
