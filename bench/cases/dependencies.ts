// A copy of the project takes long with many dependencies. No commit may wait for one because of an untracked note,
// or while it starts a run in the background, and a warm one may cost a second at most.
import { rmSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { assertPassed } from '../../test/support/assert.ts';
import { json } from '../../test/support/install.ts';
import { adrFiles, sourceFiles } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { type Contender, race } from '../measure.ts';
import { trailersOf } from '../project.ts';
import { gatedCommit, plannedProject } from './commit.ts';

const NOTE = 'NOTES.md';
const UNTRACKED = 'draft.js';
const PACKAGES = 400;
const FILES_PER_PACKAGE = 100;
const MODULE = 'module.exports = 1;\n'.repeat(500);

export function dependencies(): Figure[] {
  const repo = plannedProject({ ...adrFiles(), ...sourceFiles(1000) });
  const lock = JSON.parse(repo.read('package-lock.json'));
  for (let number = 0; number < PACKAGES; number++) {
    const name = `library-${number}`;
    const paths = Array.from({ length: FILES_PER_PACKAGE }, (_, index) => `node_modules/${name}/${index}.js`);
    repo.write(Object.fromEntries(paths.map((path) => [path, MODULE])));
    repo.write({ [`node_modules/${name}/package.json`]: json({ name, version: '1.0.0' }) });
    lock.packages[`node_modules/${name}`] = { version: '1.0.0' };
  }
  // npm writes its record last.
  repo.write({ 'node_modules/.package-lock.json': json(lock) });
  repo.commit({ 'package-lock.json': json(lock) });
  // Otherwise the disk would still be busy with those files during the rounds.
  repo.run('sync', []);

  const commit = gatedCommit(repo);
  const after = (change: () => void): Contender => ({
    ...commit,
    prepare() {
      change();
      commit.prepare?.();
    },
  });
  const ms = race(
    {
      inCopy: {
        ...after(() => repo.write({ [UNTRACKED]: '' })),
        confirm: () => assert.match(trailersOf(repo), /^Gate-Evidence: test exit=0 .* how=copy /),
      },
      withNote: after(() => repo.write({ [UNTRACKED]: null, [NOTE]: 'Ask about the rounding.\n' })),
      without: after(() => rmSync(repo.path(NOTE))),
      background: {
        prepare: commit.prepare,
        run: () => repo.tryGit('-c', 'gates.wait=0', 'commit', '--quiet', '--message', 'Revise a decision'),
        confirm() {
          assert.match(trailersOf(repo), 'Gate-Pending: test');
          assertPassed(repo.gates('check'), /in a copy|same content as before/);
        },
      },
    },
    15,
  );
  return [
    ratio('a commit with a stray note and 400 MB of dependencies', ms.withNote, ms.without, { must: 1.2 }),
    ratio('one that starts a run in the background', ms.background, ms.without, { must: 1.5, aim: 1.2 }),
    {
      name: 'milliseconds that a warm copy adds',
      value: ms.inCopy - ms.without,
      unit: '',
      basis: `${ms.inCopy.toFixed(0)} - ${ms.without.toFixed(0)} ms`,
      must: 1000,
    },
  ];
}
