// Finds and starts programs other than git, in the same way on every platform.
import childProcess, { type ChildProcess, type SpawnOptions, type SpawnSyncOptions } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { childOptions } from './detach.ts';
import { systemCode } from './error.ts';
import { library } from './library.ts';
import { IS_WINDOWS, launchFor } from './platform.ts';

export interface ProgramResult {
  /** Undefined where the program could not be started, or was ended by a signal. */
  status: number | undefined;
  /** Both streams, trimmed, or the reason why the program could not be started. */
  output: string;
}

/** `env` is the whole environment. */
type ProgramOptions = Pick<SpawnOptions, 'cwd' | 'env' | 'stdio' | 'detached'> &
  Pick<SpawnSyncOptions, 'input' | 'timeout'>;

/** On Windows a package manager is a batch file. cross-spawn finds it, and quotes its arguments for cmd.exe. */
function spawner() {
  if (!IS_WINDOWS) return childProcess;
  const { spawn, sync } = library('cross-spawn');
  return { spawn, spawnSync: sync };
}

export function findProgram(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => (IS_WINDOWS ? ['.exe', '.cmd'] : ['']).map((ending) => join(folder, name + ending)))
    .find((file) => existsSync(file));
}

export function runProgram(
  name: string,
  words: readonly string[],
  options: ProgramOptions = {},
): ProgramResult & { stdout: string; stderr: string } {
  const { program, args, env } = launchFor(name, words, options.env);
  const { status, error, ...streams } = spawner().spawnSync(program, args, {
    ...options,
    env,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
    windowsHide: options.detached || childOptions.windowsHide,
  });
  const [stdout, stderr] = [streams.stdout ?? '', streams.stderr ?? ''];
  // On Windows a missing program also has a status: that of cmd.exe, which looked for it.
  if (status === null || systemCode(error) === 'ENOENT')
    return { status: undefined, output: error?.message ?? (stdout + stderr).trim(), stdout, stderr };
  return { status, output: (stdout + stderr).trim(), stdout, stderr };
}

/** Like `runProgram`, without waiting. */
export function startProgram(name: string, words: readonly string[], options: ProgramOptions = {}): ChildProcess {
  const { program, args, env } = launchFor(name, words, options.env);
  return spawner().spawn(program, args, { ...options, env, windowsHide: true });
}
