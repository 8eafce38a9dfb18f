// Runs git. Every call in the program goes through here.
import { spawn, spawnSync } from 'node:child_process';
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { debugTimer } from '../lib/debug.ts';
import { childOptions } from '../lib/detach.ts';
import { GatesError, systemCode, tryOrUndefined } from '../lib/error.ts';
import { decodeNames, encodeNames } from '../lib/file-names.ts';
import { tempFolderError } from '../lib/files.ts';
import { IS_WINDOWS } from '../lib/platform.ts';

/** Where git runs. */
export interface Place {
  root: string;
  gitDir?: string;
  /** Added to the environment of every git call here, such as a temporary object folder. */
  env?: NodeJS.ProcessEnv;
}

export interface GitOptions {
  input?: string | Buffer;
  /** Added to the environment; undefined removes a variable. */
  env?: NodeJS.ProcessEnv;
}

export interface GitResult {
  status: number;
  stdout: Buffer;
  stderr: string;
}

/** A replace ref must not change what is judged, and a file name is never a pattern. */
const GIT_FLAGS = ['--no-replace-objects', '--literal-pathspecs', '--no-optional-locks'];

export function runGit(place: Place, args: readonly string[], { input, env }: GitOptions = {}): GitResult {
  const stdin = input?.length ? openInputFile(place, input) : 'ignore';
  const logResult = debugTimer(`git ${args.join(' ')}`);
  const result = spawnSync('git', [...GIT_FLAGS, ...args], {
    ...childOptions,
    cwd: place.root,
    stdio: [stdin, 'pipe', 'pipe'],
    env: (env || place.env) && { ...process.env, ...place.env, ...env },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  logResult(`exit ${result.status}`);
  if (stdin !== 'ignore') closeSync(stdin);
  if (systemCode(result.error) === 'ENOENT') {
    throw new GatesError(`git could not be started in ${place.root}`, 'Install git 2.39 or newer and put it on PATH.');
  }
  if (result.error) throw result.error;
  if (result.status === null) throw new GatesError(`git ${subcommandOf(args)} was ended by ${result.signal}`);
  return { status: result.status, stdout: result.stdout, stderr: result.stderr.toString().trim() };
}

export function gitBytes(place: Place, args: readonly string[], options?: GitOptions): Buffer {
  const { status, stdout, stderr } = runGit(place, args, options);
  if (status !== 0) throw gitFailure(args, `exit ${status}`, stderr);
  return stdout;
}

function gitFailure(args: readonly string[], ending: string, stderr: string): GatesError {
  return new GatesError(
    `git ${subcommandOf(args)} failed (${ending}): ${stderr}`,
    'Fix the problem that git reports, then run the command again.',
  );
}

function subcommandOf(args: readonly string[]): string | undefined {
  return args.find((arg, index) => !arg.startsWith('-') && args[index - 1] !== '-c');
}

/** The output without its last newline. */
export function git(place: Place, args: readonly string[], options?: GitOptions): string {
  return withoutLastNewline(gitBytes(place, args, options));
}

/** Like `git`, but returns undefined if git exits with an error. */
export function tryGit(place: Place, args: readonly string[], options?: GitOptions): string | undefined {
  const { status, stdout } = runGit(place, args, options);
  return status === 0 ? withoutLastNewline(stdout) : undefined;
}

/** The fields of a `-z` output. */
export function gitFields(place: Place, args: readonly string[], options?: GitOptions): string[] {
  return fieldsOf(gitBytes(place, args, options));
}

export const isObjectId = (name: string): boolean => /^[0-9a-f]{40,64}$/.test(name);

export interface GitQuery {
  args: readonly string[];
  input?: string;
}

const KEPT_ANSWERS = 8;
const recentAnswers = new Map<string, Buffer>();
const keyOf = ({ args, input }: GitQuery) => JSON.stringify([args, input]);

/** The output of a command that reads nothing but these objects. Several gates ask the same, and an id's content is fixed. */
export function cachedGit(place: Place, objects: readonly string[], query: GitQuery): Buffer {
  const answer = recentAnswers.get(keyOf(query)) ?? gitBytes(place, query.args, query);
  if (recentAnswers.size >= KEPT_ANSWERS) recentAnswers.clear();
  if (objects.every(isObjectId)) recentAnswers.set(keyOf(query), answer);
  return answer;
}

/** Fills the cache of `cachedGit`, running the queries side by side. All objects must be named by id, and only one query may have input. */
export function prefetchGit(place: Place, queries: readonly GitQuery[]): void {
  const commands = queries.map(({ args }) => args);
  const outputs = gitEach(place, commands, queries.find(({ input }) => input)?.input);
  recentAnswers.clear();
  for (const [index, query] of queries.entries()) recentAnswers.set(keyOf(query), outputs[index] as Buffer);
}

export const fieldsOf = (output: Buffer): string[] => decodeNames(output).split('\0').slice(0, -1);

/** A shell names descriptors with one digit. Its background jobs get no input, so that waits on the last. */
const FIRST_FREE_DESCRIPTOR = 3;
const INPUT_DESCRIPTOR = 9;

/**
 * The outputs of up to six independent commands, run side by side. One of them may read `input`. One shell starts them
 * all, because Node takes longer to start a process than git takes to answer.
 */
export function gitEach<const Commands extends readonly (readonly string[])[]>(
  place: Place,
  commands: Commands,
  input?: string,
) {
  const outputs = IS_WINDOWS ? undefined : throughShell(place, commands, input);
  // One at a time, a failure has its own message.
  return (outputs ?? commands.map((args) => gitBytes(place, args, { input }))) as { [Index in keyof Commands]: Buffer };
}

function throughShell(place: Place, commands: readonly (readonly string[])[], input?: string): Buffer[] | undefined {
  const stdin = input ? openInputFile(place, input) : 'ignore';
  let position = 0;
  const starts = commands.map((args, index) => {
    const words = args.map(() => `"\${${++position}}"`);
    return `git ${[...GIT_FLAGS, ...words].join(' ')} <&${INPUT_DESCRIPTOR} >&${FIRST_FREE_DESCRIPTOR + index} & job${index}=$!`;
  });
  const waits = commands.map((_, index) => `wait $job${index}`);
  const script = [`exec ${INPUT_DESCRIPTOR}<&0`, ...starts, ...waits].join('\n');
  const logResult = debugTimer(commands.map((args) => `git ${args.join(' ')}`).join(' & '));
  const { status, output } = spawnSync('/bin/sh', ['-ec', script, 'sh', ...commands.flat()], {
    cwd: place.root,
    stdio: [stdin, 'ignore', 'ignore', ...commands.map(() => 'pipe' as const)],
    env: { ...process.env, ...place.env },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  logResult(`exit ${status}`);
  if (stdin !== 'ignore') closeSync(stdin);
  return status === 0 ? (output.slice(FIRST_FREE_DESCRIPTOR) as Buffer[]) : undefined;
}

/** Starts git without waiting for it. `result` never rejects, so it may be awaited late or not at all. */
function startGit(place: Place, args: readonly string[], { input, env }: GitOptions = {}) {
  const stdin = input?.length ? openInputFile(place, input) : 'ignore';
  const logResult = debugTimer(`git ${args.join(' ')}`);
  const child = spawn('git', [...GIT_FLAGS, ...args], {
    ...childOptions,
    cwd: place.root,
    stdio: [stdin, 'pipe', 'pipe'],
    // Without GIT_FLUSH=0, git writes to a pipe once for every commit.
    env: { ...process.env, GIT_FLUSH: '0', ...place.env, ...env },
  });
  if (stdin !== 'ignore') closeSync(stdin);
  const errors: Buffer[] = [];
  child.stderr?.on('data', (chunk) => errors.push(chunk));
  const result = new Promise<{ status: number; ending: string; stderr: string }>((resolve) => {
    child.on('error', (error) => errors.push(Buffer.from(error.message)));
    child.on('close', (status, signal) => {
      const ending = signal ?? `exit ${status}`;
      logResult(ending);
      resolve({ status: status ?? -1, ending, stderr: Buffer.concat(errors).toString().trim() });
    });
  });
  return { child, result };
}

/** Like `gitBytes`, for a caller that has other work to do meanwhile. */
export async function gitInBackground(place: Place, args: readonly string[], options?: GitOptions): Promise<Buffer> {
  const { child, result } = startGit(place, args, options);
  const chunks: Buffer[] = [];
  child.stdout?.on('data', (chunk) => chunks.push(chunk));
  const { status, ending, stderr } = await result;
  if (status !== 0) throw gitFailure(args, ending, stderr);
  return Buffer.concat(chunks);
}

/** Git's output as it comes, for output that is too long to hold in memory. */
export async function* streamGit(place: Place, args: readonly string[], options?: GitOptions): AsyncGenerator<Buffer> {
  const { child, result } = startGit(place, args, options);
  try {
    yield* child.stdout ?? [];
    const { status, ending, stderr } = await result;
    if (status !== 0) throw gitFailure(args, ending, stderr);
  } finally {
    child.kill();
  }
}

/** Splits a stream again so that each piece ends with `terminator`. */
export async function* wholeRecords(chunks: AsyncIterable<Buffer>, terminator: string): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(terminator) + 1;
    if (end > 0) {
      yield Buffer.concat([...pending, chunk.subarray(0, end)]);
      pending = [];
    }
    pending.push(chunk.subarray(end));
  }
}

/** Node would pass input through a socket, which Codex's sandbox does not let it close. */
function openInputFile({ gitDir }: Place, input: string | Buffer): number {
  const bytes = typeof input === 'string' ? encodeNames(input) : input;
  try {
    return openNamelessFile(tmpdir(), bytes);
  } catch (error) {
    // The git directory comes second because a sandbox may make it read-only.
    const descriptor = gitDir ? tryOrUndefined(() => openNamelessFile(gitDir, bytes)) : undefined;
    if (descriptor === undefined) throw tempFolderError(error);
    return descriptor;
  }
}

function openNamelessFile(folder: string, content: Buffer): number {
  const file = join(folder, `gates-input-${Math.random().toString(36).slice(2)}`);
  try {
    writeFileSync(file, content, { flag: 'wx', mode: 0o600 });
    return openSync(file, 'r');
  } finally {
    tryOrUndefined(() => unlinkSync(file));
  }
}

function withoutLastNewline(output: Buffer): string {
  const text = output.toString();
  return text.endsWith('\n') ? text.slice(0, -1) : text;
}
