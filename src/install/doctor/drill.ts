// `doctor --drill`: shows that each gate really blocks, in a scratch repository with this clone's hooks.

import { cpSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Repo } from '../../git/repo.ts';
import { REPO_VARIABLES } from '../../lib/environment.ts';
import { GatesError } from '../../lib/error.ts';
import { withTempFolder, writeAtomic } from '../../lib/files.ts';
import { createLink } from '../../lib/platform.ts';
import { type ProgramResult, runProgram } from '../../lib/program.ts';
import { withoutLinesBelow } from '../wiring/hook-files.ts';
import { type Launcher, packageLocations } from '../wiring/launcher.ts';
import { GATE_HOOKS, LAUNCHER_PATH, wiringPath } from '../wiring/paths.ts';
import { whyHooksAreOff } from '../wiring/probe.ts';

export interface DrillResult {
  gate: string;
  claim: string;
  held: boolean;
  /** It showed less than it set out to, and `claim` says how much. */
  isPartial?: boolean;
  /** What git and the hooks printed. */
  output: string;
  /** What to do where it did not hold, if not to reinstall the hooks. */
  fix?: string;
}

interface Drill {
  gate: string;
  claim: string;
  /** The finding code that must block it; undefined if it must pass. */
  blockedBy?: string;
  perform: (scratch: ScratchRepo) => ProgramResult;
}

const PLAN = '# Drill\n\n## Files to change\n- modify: code.txt\n- modify: code.test.js\n';
const TEST = "test('the code is good', () => {});\n";
const BAD_RECORD =
  '# ADR-0001: Drill\n\n- Status: Perhaps\n- Date: 2026-01-05\n- Supersedes: none\n- Superseded by: none\n';

const DRILLS: Drill[] = [
  {
    gate: 'commit',
    claim: 'a commit gets an evidence trailer',
    perform(scratch) {
      const commit = scratch.commit({ 'code.txt': 'good\ncommitted\n' });
      const hasTrailer = scratch.git('log', '-1', '--format=%(trailers)').includes('Gate-Evidence: drill exit=0');
      return hasTrailer ? commit : { ...commit, status: 1 };
    },
  },
  {
    gate: 'push',
    claim: 'planned, passing work is pushed',
    perform: (scratch) => pushPlanned(scratch, { 'code.txt': 'good\npushed\n' }),
  },
  {
    gate: 'scope',
    claim: 'a file outside the plan blocks the push',
    blockedBy: 'scope/unplanned',
    perform: (scratch) => pushPlanned(scratch, { 'code.txt': 'good\nplanned\n', 'stray.txt': 'not planned\n' }),
  },
  {
    gate: 'evidence',
    claim: 'a check that fails inside a pipe blocks the push',
    blockedBy: 'evidence/failed',
    perform: (scratch) => pushPlanned(scratch, { 'code.txt': 'bad\n' }),
  },
  {
    gate: 'tests',
    claim: 'skipping an existing test blocks the push',
    blockedBy: 'tests/disabled',
    perform: (scratch) => pushPlanned(scratch, { 'code.test.js': TEST.replace('test', 'test.skip') }),
  },
  {
    gate: 'adr',
    claim: 'an ADR with an unknown status blocks the commit',
    blockedBy: 'adr/status',
    perform: (scratch) => scratch.commit({ 'docs/adr/0001-drill.md': BAD_RECORD }),
  },
];

/** Makes each gate fail on purpose. A block counts only with the right code, as a broken hook blocks everything. */
export function drill(repo: Repo, launcher: Launcher): DrillResult[] {
  return withTempFolder('drill', (folder) => {
    const scratch = new ScratchRepo(repo, launcher, folder);
    return DRILLS.map(({ gate, claim, blockedBy, perform }) => {
      scratch.git('checkout', '--force', '-b', gate, 'main');
      const { status, output } = perform(scratch);
      return { gate, claim, output, held: blockedBy ? status !== 0 && output.includes(blockedBy) : status === 0 };
    });
  });
}

function pushPlanned(scratch: ScratchRepo, files: Record<string, string>): ProgramResult {
  scratch.write({ 'plans/drill.md': PLAN });
  const approval = scratch.run('sh', LAUNCHER_PATH, 'plan', 'approve', 'plans/drill.md', '--yes');
  const commit = approval.status === 0 ? scratch.commit(files) : approval;
  return commit.status === 0 ? scratch.run('git', 'push', 'origin', 'HEAD') : commit;
}

/** The scratch repository's config. Its check has a pipe, which hides a failure from any shell without pipefail. */
const POLICY = {
  version: 1,
  checks: { drill: { run: 'grep -x good code.txt | cat' } },
  tests: { guard: 'block' },
  approval: { allowAgents: true },
};

/** A scratch repository with a remote of its own, wired as the user's clone is. */
class ScratchRepo {
  readonly #root: string;
  readonly #env: NodeJS.ProcessEnv;

  constructor(repo: Repo, launcher: Launcher, folder: string) {
    this.#root = join(folder, 'work');
    // Ignore the user's git settings, which could require a signature. HOME and HUSKY are kept, because husky reads
    // them.
    const inherited = Object.entries(process.env).filter(([name]) => !REPO_VARIABLES.includes(name));
    this.#env = { ...Object.fromEntries(inherited), GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
    this.write({
      [CONFIG_PATH]: JSON.stringify(POLICY),
      '.gitignore': '/plans/\n',
      'code.txt': 'good\n',
      'code.test.js': TEST,
    });
    this.git('init', '--template=', '--initial-branch=main');
    this.git('init', '--template=', '--initial-branch=main', '--bare', '../origin.git');
    this.git('config', 'user.name', 'Drill');
    this.git('config', 'user.email', 'drill@localhost');
    this.git('remote', 'add', 'origin', '../origin.git');
    this.#copyWiring(repo, launcher);
    this.git('add', '--all');
    this.git('commit', '--message', 'Start');
    this.git('push', 'origin', 'main');
    if (!whyHooksAreOff(repo)) this.run('sh', '-c', `GATES_REPAIR=1 sh ${LAUNCHER_PATH} arm`);
  }

  write(files: Record<string, string>): void {
    for (const [path, text] of Object.entries(files)) writeAtomic(join(this.#root, path), text);
  }

  run(program: string, ...args: string[]): ProgramResult {
    return runProgram(program, args, { cwd: this.#root, env: this.#env });
  }

  git(...args: string[]): string {
    const { status, output } = this.run('git', ...args);
    if (status !== 0) throw new GatesError(`The drill could not be set up: git ${args[0]} failed: ${output}`);
    return output;
  }

  commit(files: Record<string, string>): ProgramResult {
    this.write(files);
    this.git('add', '--all');
    return this.run('git', 'commit', '--message', 'Drill');
  }

  /** The repository's other hooks are left out: they could publish something, and cannot let a change through. */
  #copyWiring(repo: Repo, launcher: Launcher): void {
    const husky = join(this.#root, '.husky');
    const isNeeded = (file: string) =>
      /^(\.husky|_|gates|h|\.gitignore)$/.test(basename(file)) || GATE_HOOKS.includes(basename(file));
    cpSync(join(repo.root, '.husky'), husky, { recursive: true, dereference: true, filter: isNeeded });
    for (const file of GATE_HOOKS.map((hook) => join(husky, hook)).filter((hook) => existsSync(hook))) {
      writeFileSync(file, withoutLinesBelow(readFileSync(file, 'utf8')));
    }
    const gitDir = join(this.#root, '.git');
    const wiring = wiringPath({ root: this.#root, gitDir, commonDir: gitDir });
    mkdirSync(wiring, { recursive: true });
    const [location] = packageLocations(repo, launcher);
    if (location) createLink(location, join(wiring, 'package'));
    if (existsSync(wiringPath(repo, 'node'))) cpSync(wiringPath(repo, 'node'), join(wiring, 'node'));
  }
}
