import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../report/error.ts';
import { runProgram } from '../shell/program.ts';

/** What the gates need of the machine. */
export function requireTools(repo: Repo): undefined {
  requireVersion('Node', process.versions.node, '20.19');
  requireVersion('git', /\d+\.\d+/.exec(git(repo, ['version']))?.[0] ?? '0', '2.39');
  if (runProgram('bash', ['-o', 'pipefail', '-c', ':']).status !== 0) {
    throw new GatesError('Checks need bash, which is not on PATH', 'Install bash, then run this again.');
  }
}

export function requireHooksOn(): undefined {
  if (process.env.HUSKY === '0') throw new GatesError('HUSKY=0 is set, which turns every hook off', 'unset HUSKY');
}

function requireVersion(tool: string, version: string, oldest: string): void {
  if (version.localeCompare(oldest, 'en', { numeric: true }) >= 0) return;
  throw new GatesError(`${tool} ${version} is too old`, `Install ${tool} ${oldest} or newer, then run this again.`);
}
