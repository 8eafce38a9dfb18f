// Which files a command reads or writes, and which files a patch changes.
import { basename, resolve } from 'node:path';
import { hasOption, optionValues, readOptions } from '../lib/shell.ts';
import { type Call, readGitCall, resolveTypedPath } from './command-line.ts';

export interface FileRead {
  /** Absolute; it may be a shell pattern. */
  file: string;
  /** Whether all of it reaches the agent. */
  isWhole: boolean;
}

export interface WrittenFile {
  /** Absolute where that is known, else as typed. */
  file: string;
  /** `remove` also stands for taking away a file's permissions. */
  action: 'write' | 'append' | 'remove';
}

export interface EditedFile {
  /** Absolute. */
  file: string;
  deletes: boolean;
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

// The names with a dash are PowerShell's.
const REMOVERS = ['rm', 'unlink', 'shred', 'del', 'remove-item'];
const WRITERS = ['tee', 'truncate', 'sponge', 'set-content', 'clear-content', 'out-file'];
const COPIERS = ['cp', 'ln', 'install', 'rsync', 'copy-item'];

export function filesRead(call: Call): FileRead[] {
  const valued = READERS.get(call.program);
  if (valued === undefined || editsInPlace(call) || call.isSaved) return [];
  const { options, operands } = readOptions(call.args, { valued });
  const isWhole = WHOLE_READERS.includes(call.program) && !call.isPiped && !hasOption(options, '-r', '--line-range');
  return [...operands, ...call.inputFiles].flatMap((path) => {
    const file = resolveTypedPath(call.cwd, path);
    return file === undefined ? [] : { file, isWhole };
  });
}

export function filesWritten(call: Call): WrittenFile[] {
  const writes = (cwd: string | undefined, paths: readonly string[], action: WrittenFile['action']) =>
    paths.map((path) => ({ file: resolveTypedPath(cwd, path) ?? path, action }));
  const git = call.program === 'git' ? readGitCall(call) : undefined;
  const { written = [], appended = [], removed = [] } = git ? byGit(git.subcommand, git.args) : byProgram(call);
  const { cwd } = git ?? call;
  const overwritten = call.outputFiles.filter((path) => !call.appendedFiles.includes(path));
  return [
    ...writes(call.cwd, overwritten, 'write'),
    ...writes(call.cwd, call.appendedFiles, 'append'),
    ...writes(cwd, written, 'write'),
    ...writes(cwd, appended, 'append'),
    ...writes(cwd, removed, 'remove'),
  ];
}

interface Touched {
  written?: string[];
  appended?: string[];
  removed?: string[];
}

function byGit(subcommand: string, args: string[]): Touched {
  if (subcommand === 'mv') return moved(args);
  const { options, operands } = readOptions(args);
  return subcommand === 'rm' && !hasOption(options, '-n', '--dry-run') ? { removed: operands } : {};
}

function byProgram(call: Call): Touched {
  const { program, args } = call;
  const { options, operands } = readOptions(args);
  if (REMOVERS.includes(program)) return { removed: operands };
  if (program === 'find') return { removed: removedByFind(args) };
  if (program === 'chmod') return args.some((arg) => /^[ugoa]*\+|^0?7/.test(arg)) ? {} : { removed: operands };
  const appends = program === 'tee' && hasOption(options, '-a', '--append');
  if (appends || program === 'touch' || program === 'add-content') return { appended: operands };
  if (WRITERS.includes(program) || editsInPlace(call)) return { written: operands };
  if (COPIERS.includes(program)) return { written: moved(args).written };
  if (program === 'curl' || program === 'wget') return { written: downloaded(args) };
  if (program === 'mv' || program === 'move-item') return moved(args);
  if (program === 'dd') return { written: args.flatMap((arg) => (arg.startsWith('of=') ? arg.slice(3) : [])) };
  return {};
}

/** The destination may be a file or a folder, so both readings are given. */
function moved(args: readonly string[]): { written: string[]; removed: string[] } {
  const { options, operands } = readOptions(args, { valued: '-t --target-directory' });
  const destination = optionValues(options, '-t', '--target-directory')[0] ?? operands.pop() ?? '';
  return { written: [destination, ...operands.map((path) => `${destination}/${basename(path)}`)], removed: operands };
}

/** The folders that it searches, if it removes what it finds. */
function removedByFind(args: readonly string[]): string[] {
  const runsRemover = (arg: string, index: number) => arg === '-exec' && REMOVERS.includes(args[index + 1] ?? '');
  if (!args.includes('-delete') && !args.some(runsRemover)) return [];
  const firstTest = args.findIndex((arg) => arg.startsWith('-'));
  return args.slice(0, firstTest);
}

function downloaded(args: readonly string[]): string[] {
  const names = ['-o', '-O', '--output', '--output-document'];
  return optionValues(readOptions(args, { valued: names.join(' ') }).options, ...names);
}

function editsInPlace({ program, args }: Call): boolean {
  if (program !== 'sed' && program !== 'perl') return false;
  return hasOption(readOptions(args, SED_OPTIONS).options, '-i', '--in-place');
}

/** The files that a patch for the `apply_patch` tool changes. A move deletes the file named on the line before it. */
export function filesPatched(patch: string, cwd: string): EditedFile[] {
  const changes: EditedFile[] = [];
  for (const [, verb, path = ''] of patch.matchAll(
    /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): (.+)/gm,
  )) {
    const previous = changes.at(-1);
    if (verb === 'Move to' && previous) previous.deletes = true;
    changes.push({ file: resolve(cwd, path.trim()), deletes: verb === 'Delete File' });
  }
  return changes;
}
