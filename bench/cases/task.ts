// A task with a 5 s suite, beside managers that run it only at the push. Only `git commit` and `git push` are timed.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { assertPassed } from '../../test/support/assert.ts';
import type { TestRepo } from '../../test/support/repo.ts';
import { tempFolder } from '../../test/support/sandbox.ts';
import { sourceFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { type Contender, race } from '../measure.ts';
import { pushOnlyPeerProject } from '../peers.ts';
import { gatedProject } from '../project.ts';

const FILES = sourceFiles(50);
const PAUSE_MS = 6000;

interface Worker {
  project(suite: string): TestRepo;
  commits: number;
  /** How often the suite must have run by the end of the push. */
  runs: number;
  /** What happens before each commit, untimed. */
  beforeCommit?(repo: TestRepo): void;
  /** A pause between steps changes nothing where nothing runs in the background, so the others skip it. */
  pauses?: boolean;
}

const gated = (config: object) => (suite: string) => {
  const repo = gatedProject(FILES, { config: { ...config, checks: { test: { run: suite } } } });
  repo.approve('- modify: src/');
  return repo;
};

const WORKERS = {
  background: { project: gated({ wait: 0 }), commits: 4, runs: 4, pauses: true },
  defaults: { project: gated({}), commits: 4, runs: 4 },
  agent: { project: gated({}), commits: 3, runs: 3, beforeCommit: (repo) => assertPassed(repo.gates('check')) },
  lefthook: { project: (suite) => pushOnlyPeerProject('lefthook', FILES, suite), commits: 4, runs: 1 },
  prek: { project: (suite) => pushOnlyPeerProject('prek', FILES, suite), commits: 4, runs: 1 },
} satisfies Record<string, Worker>;

export function task(): Figure[] {
  const steps = Object.entries(WORKERS).flatMap(([name, worker]) =>
    stepsOf(worker).map((step, index) => [`${name} ${index}`, step] as const),
  );
  // A round takes over a minute, and nearly all of that is sleep, so one is enough.
  const ms = race(Object.fromEntries(steps), 1);

  const total = (name: keyof typeof WORKERS, commits = WORKERS[name].commits) => {
    const ofCommits = Array.from({ length: commits }, (_, index) => ms[`${name} ${index}`]);
    return ofCommits.reduce((sum, each) => sum + each, ms[`${name} ${WORKERS[name].commits}`]);
  };
  const fasterPeer = (commits: number) => Math.min(total('lefthook', commits), total('prek', commits));
  return [
    ratio('four commits and a push with wait 0, to the faster peer', total('background'), fasterPeer(4), {
      must: 0.35,
      aim: 0.2,
    }),
    ratio('the same with the defaults', total('defaults'), fasterPeer(4)),
    ratio('an agent tests and commits three times, and pushes', total('agent'), fasterPeer(3), {
      must: 0.25,
      aim: 0.15,
    }),
  ];
}

/** Its commits, then its push. */
function stepsOf({ project, commits, runs, beforeCommit, pauses }: Worker): Contender[] {
  const tally = join(tempFolder('tally'), 'runs');
  // The round that warms the caches goes without the sleep and the pauses.
  const warm = `${tally}-warm`;
  const repo = project(`printf x >>'${tally}' && if [ -e '${warm}' ]; then sleep 5; fi`);
  repo.git('push', '--no-verify', '--set-upstream', 'origin', 'work');
  writeFileSync(tally, '');

  let edition = 0;
  let lastEnded = 0;
  const pause = () => {
    const left = lastEnded + PAUSE_MS - Date.now();
    if (pauses && existsSync(warm) && left > 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, left);
  };
  const commit: Contender = {
    prepare() {
      pause();
      repo.write(sourceFiles(1, ++edition));
      repo.git('add', '--all');
      beforeCommit?.(repo);
    },
    run: () => repo.tryGit('commit', '--quiet', '--message', 'Change a part'),
    confirm() {
      lastEnded = Date.now();
    },
  };
  const push: Contender = {
    prepare: pause,
    run: () => repo.tryGit('push', '--quiet'),
    confirm() {
      if (existsSync(warm)) assert.is(readFileSync(tally).length, runs);
      writeFileSync(warm, '');
      writeFileSync(tally, '');
    },
  };
  return [...Array.from({ length: commits }, () => commit), push];
}
