// Runs a command or a hook to its exit code, and turns whatever it throws into a message.
import { readFileSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { getSystemErrorMap } from 'node:util';
import { debug } from '../lib/debug.ts';
import { GatesError, systemCode, tryOrUndefined } from '../lib/error.ts';
import { printableLines } from '../lib/text.ts';
import { marks, printError } from './terminal.ts';

const UNDECIDED = 2;

const FULL_DISK = 'The disk is full. Free some space';
const NO_PERMISSION =
  "Check who owns it and its folder. In an agent's sandbox, ask for permission to write to .git, as for git commit";
const FILE_IN_THE_WAY = 'A file, folder or link is in the way there. Move it';

const SYSTEM_FIXES: Record<string, string> = {
  ENOSPC: FULL_DISK,
  EDQUOT: FULL_DISK,
  EROFS: "That location is read-only. In an agent's sandbox, ask for permission to write to .git, as for git commit",
  EACCES: NO_PERMISSION,
  EPERM: NO_PERMISSION,
  EEXIST: FILE_IN_THE_WAY,
  EISDIR: FILE_IN_THE_WAY,
  ENOTDIR: FILE_IN_THE_WAY,
  ENOTEMPTY: FILE_IN_THE_WAY,
  ELOOP: FILE_IN_THE_WAY,
  ENOENT: 'Check that the path exists, and that no link on the way to it is broken',
  ENAMETOOLONG: 'Use a shorter name or path',
  EMFILE: 'Raise the limit on open files (ulimit -n)',
};

const SYSTEM_ACTIONS: Record<string, string> = {
  mkdir: 'create the folder',
  mkdtemp: 'create the folder',
  scandir: 'list',
  stat: 'read',
  lstat: 'read',
  realpath: 'read',
  copyfile: 'copy',
  unlink: 'remove',
  rmdir: 'remove',
  rm: 'remove',
  spawn: 'start',
  spawnSync: 'start',
};

/** Runs an entry point. The exit code is 2 until the job returns another, so an early exit never looks like a pass. */
export async function runEntry(job: () => number | Promise<number>): Promise<void> {
  process.exitCode = UNDECIDED;
  try {
    process.exitCode = await job();
  } catch (error) {
    debug(`error: ${error instanceof Error ? error.message : error}`);
    printError(describeError(error));
  }
  debug(`exit ${process.exitCode}`);
}

/** A reader such as `head` may close the pipe early; the exit code must still be the job's. */
export function allowClosedOutput(): void {
  process.stdout.on('error', (error) => {
    if (systemCode(error) !== 'EPIPE') process.exit(UNDECIDED);
  });
}

export function describeError(error: unknown, prefix = ''): string {
  const { message, fix } = explainError(error);
  return `${marks.block} ${printableLines(prefix + message)}${fix ? `\n\n${printableLines(fix, '  ')}` : ''}`;
}

/** Any error, in words for the user. */
export function explainError(error: unknown): GatesError {
  if (error instanceof GatesError) return error;
  if (systemCode(error)) return explainSystemError(error as NodeJS.ErrnoException);
  const stack = error instanceof Error ? withSourceLocations(error.stack ?? error.message) : String(error);
  return new GatesError(
    `install-gates failed unexpectedly. Please report this, with the output of a run under GATES_DEBUG=1:\n${stack}`,
  );
}

function explainSystemError({ code = '', errno = 0, syscall = '', path }: NodeJS.ErrnoException): GatesError {
  const [call = ''] = syscall.split(' ');
  const cause = getSystemErrorMap().get(errno)?.[1] ?? 'the system refused';
  return new GatesError(
    `Could not ${SYSTEM_ACTIONS[call] ?? call} ${path ?? 'a file'}: ${cause} (${code})`,
    `${SYSTEM_FIXES[code] ?? 'Fix that'}, then run the command again.`,
  );
}

/** Replaces each position in a bundle with its source file and line. Source maps are read only after a crash. */
function withSourceLocations(stack: string): string {
  const { gunzipSync } = process.getBuiltinModule('node:zlib');
  return stack.replace(/(?<=\(|at (?:async )?)([^()\n]+\.cjs):(\d+):(\d+)/g, (position, bundle, line, column) => {
    const map = tryOrUndefined(
      () => new SourceMap(JSON.parse(gunzipSync(readFileSync(`${bundle}.map.gz`)).toString())),
    );
    const origin = map?.findOrigin(Number(line), Number(column));
    return origin && 'fileName' in origin
      ? `${origin.fileName.replace(/^(\.\.\/)+/, '')}:${origin.lineNumber}`
      : position;
  });
}
