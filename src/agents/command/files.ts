import { basename } from 'node:path';
import { type Call, locate } from './calls.ts';
import { readGitCall } from './git-call.ts';
import { hasOption, optionValues, readOptions } from './options.ts';

export interface FileRead {
  /** Absolute; it may be a shell pattern. */
  file: string;
  /** Whether all of it reaches the agent. */
  isWhole: boolean;
}

export interface FileWrite {
  /** Absolute where that is known, else as typed. */
  file: string;
  /** Whether the file or folder is taken away or has its mode changed, not given content. */
  removes: boolean;
}

const SED_OPTIONS = { valued: '-e -f -l --expression --file', attached: 'i' };

/** The options that take a value, by program. */
const READERS = new Map(
  Object.entries({
    awk: '-F -v -f',
    bat: '-l -r -H --language --line-range --style',
    cat: '',
    head: '-n -c --lines --bytes',
    less: '',
    more: '',
    nl: '-b -w -s -v',
    sed: SED_OPTIONS.valued,
    tail: '-n -c --lines --bytes',
  }),
);
const WHOLE_READERS = ['bat', 'cat', 'less', 'more', 'nl'];

export function filesRead(call: Call): FileRead[] {
  const valued = READERS.get(call.program);
  if (valued === undefined || editsInPlace(call) || call.isSaved) return [];
  const { options, operands } = readOptions(call.args, { valued });
  const isWhole = WHOLE_READERS.includes(call.program) && !call.isPiped && !hasOption(options, '-r', '--line-range');
  return [...operands, ...call.inputFiles].flatMap((path) => {
    const file = locate(call.cwd, path);
    return file === undefined ? [] : { file, isWhole };
  });
}

export function filesWritten(call: Call): FileWrite[] {
  const writes = (cwd: string | undefined, paths: readonly string[], removes: boolean) =>
    paths.map((path) => ({ file: locate(cwd, path) ?? path, removes }));
  const git = call.program === 'git' ? readGitCall(call) : undefined;
  const { written = [], removed = [] } = git ? byGit(git.subcommand, git.args) : byProgram(call);
  const { cwd } = git ?? call;
  return [...writes(call.cwd, call.outputFiles, false), ...writes(cwd, written, false), ...writes(cwd, removed, true)];
}

interface Touched {
  written?: string[];
  removed?: string[];
}

function byGit(subcommand: string, args: string[]): Touched {
  if (subcommand === 'mv') return moved(args);
  const { options, operands } = readOptions(args);
  return subcommand === 'rm' && !hasOption(options, '-n', '--dry-run') ? { removed: operands } : {};
}

function byProgram(call: Call): Touched {
  const { program, args } = call;
  const { operands } = readOptions(args);
  if (['rm', 'unlink', 'shred'].includes(program)) return { removed: operands };
  if (program === 'chmod') return args.some((arg) => /^[ugoa]*\+|^0?7/.test(arg)) ? {} : { removed: operands };
  if (['tee', 'touch', 'truncate', 'sponge'].includes(program) || editsInPlace(call)) return { written: operands };
  if (['cp', 'ln', 'install', 'rsync'].includes(program)) return { written: moved(args).written };
  if (program === 'mv') return moved(args);
  if (program === 'dd') return { written: args.flatMap((arg) => (arg.startsWith('of=') ? arg.slice(3) : [])) };
  return {};
}

/** The destination may be a file or a folder, so both readings are given. */
function moved(args: readonly string[]): Required<Touched> {
  const { options, operands } = readOptions(args, { valued: '-t --target-directory' });
  const destination = optionValues(options, '-t', '--target-directory')[0] ?? operands.pop() ?? '';
  return { written: [destination, ...operands.map((path) => `${destination}/${basename(path)}`)], removed: operands };
}

function editsInPlace({ program, args }: Call): boolean {
  if (program !== 'sed' && program !== 'perl') return false;
  return hasOption(readOptions(args, SED_OPTIONS).options, '-i', '--in-place');
}
