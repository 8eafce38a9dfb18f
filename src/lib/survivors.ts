// Ends the processes that left a check's process group. A server that lived on would answer the next run with old code.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { debug } from './debug.ts';
import { tryOrUndefined } from './error.ts';
import { IS_WINDOWS, isWithin } from './platform.ts';
import { processTag } from './process.ts';
import { runProgram } from './program.ts';

/** Every process that a check starts inherits this, whichever session it joins. */
const MARK = 'GATES_RUN';

interface Survivor {
  pid: number;
  folder: string;
  command: string;
  hasTerminal: boolean;
}

/**
 * Runs a job with marked variables, and then kills what it left at work in `folder`. A daemon that serves every project,
 * such as Gradle's, has moved to another folder and is left alone.
 */
export async function withoutSurvivors<Result>(
  folder: string,
  env: NodeJS.ProcessEnv,
  job: (env: NodeJS.ProcessEnv) => Promise<Result>,
): Promise<Result> {
  const id = `${processTag()}-${process.hrtime.bigint()}`;
  try {
    return await job({ ...env, [MARK]: id });
  } finally {
    const survivors = findMarked(`${MARK}=${id}`);
    // A person may have opened a session in a tmux or screen server that the check started.
    const mayBeInUse = survivors.some(({ hasTerminal }) => hasTerminal);
    for (const survivor of mayBeInUse ? [] : survivors) {
      if (!isWithin(folder, survivor.folder) && !survivor.command.includes(`${folder}/`)) continue;
      debug(`process ${survivor.pid} outlived the checks, and is ended`);
      tryOrUndefined(() => process.kill(survivor.pid, 'SIGKILL'));
    }
  }
}

function findMarked(mark: string): Survivor[] {
  if (IS_WINDOWS) return [];
  return process.platform === 'linux' ? findInProc(mark) : findWithPs(mark);
}

function findInProc(mark: string): Survivor[] {
  const read = (pid: number, name: string) => tryOrUndefined(() => readFileSync(`/proc/${pid}/${name}`, 'utf8')) ?? '';
  const pids = (tryOrUndefined(() => readdirSync('/proc')) ?? []).map(Number).filter(Number.isInteger);
  // Ids grow until they wrap around, so the older processes need not be read. The last field is the newest id.
  const newest = Number(tryOrUndefined(() => readFileSync('/proc/loadavg', 'utf8').split(' ').at(-1)));
  const mayHaveWrapped = !(newest > process.pid) || process.uptime() > 10;
  const marked = pids.filter((pid) => (mayHaveWrapped || pid > process.pid) && read(pid, 'environ').includes(mark));
  return marked.map((pid) => ({
    pid,
    folder: tryOrUndefined(() => readlinkSync(`/proc/${pid}/cwd`)) ?? '',
    command: read(pid, 'cmdline'),
    // After the name come the state, the parent, the group, the session and the terminal.
    hasTerminal: Number(read(pid, 'stat').split(') ').at(-1)?.split(' ')[4]) > 0,
  }));
}

function findWithPs(mark: string): Survivor[] {
  const lines = runProgram('ps', ['xeww', '-o', 'pid=,command=']).stdout.split('\n');
  const pids = lines.filter((line) => line.includes(mark)).map((line) => line.trim().split(' ')[0] ?? '');
  return pids.map((pid) => ({
    pid: Number(pid),
    folder: /^n(.*)/m.exec(runProgram('lsof', ['-a', '-p', pid, '-d', 'cwd', '-Fn']).stdout)?.[1] ?? '',
    command: runProgram('ps', ['-ww', '-o', 'command=', '-p', pid]).stdout,
    hasTerminal: /\d/.test(runProgram('ps', ['-o', 'tty=', '-p', pid]).stdout),
  }));
}
