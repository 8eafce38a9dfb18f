import * as assert from 'uvu/assert';
import type { TestRepo } from '../../test/support/repo.ts';
import { adrFiles, adrPath, adrText, sourceFiles, type Texts } from '../content.ts';
import { type Figure, ratio } from '../figure.ts';
import { type Contender, race } from '../measure.ts';
import { peerProject } from '../peers.ts';
import { gatedProject, trailersOf } from '../project.ts';

export const commit = () => commitBesidePeers(adrFiles(), 31, { husky: 0.5, text: 1.2, status: 1.4 });

export const largeCommit = () => commitBesidePeers({ ...adrFiles(), ...sourceFiles(20_000) }, 11, { husky: 0.6 });

/** The limits: to husky with lint-staged, and to the faster native manager for each kind of edit. */
interface Musts {
  husky: number;
  text?: number;
  status?: number;
}

function commitBesidePeers(files: Texts, rounds: number, musts: Musts): Figure[] {
  const repo = plannedProject(files);
  const ms = race(
    {
      body: gatedCommit(repo),
      husky: adrCommit(peerProject('husky', files)),
      lefthook: adrCommit(peerProject('lefthook', files)),
      status: gatedCommit(repo, statusEdit),
      prek: adrCommit(peerProject('prek', files)),
    },
    rounds,
  );
  const native = ms.lefthook < ms.prek ? 'lefthook' : 'prek';
  const slower = native === 'prek' ? 'lefthook' : 'prek';
  return [
    ratio("an ADR's text changed, to husky + lint-staged", ms.body, ms.husky, { must: musts.husky }),
    ratio(`the same, to ${native}`, ms.body, ms[native], { must: musts.text, aim: 0.95 }),
    ratio(`the same, to ${slower}`, ms.body, ms[slower]),
    ratio("an ADR's status changed, to husky + lint-staged", ms.status, ms.husky, { aim: musts.husky }),
    ratio(`the same, to ${native}`, ms.status, ms[native], { must: musts.status, aim: 1 }),
  ];
}

/** With a plan in force, as in daily work: each commit has to look it up. */
export function plannedProject(files: Texts): TestRepo {
  const repo = gatedProject(files);
  repo.approve('- modify: docs/adr/');
  return repo;
}

type Edit = (round: number) => Texts;

const textEdit: Edit = (round) => ({ [adrPath(1)]: `${adrText(1)}Note ${round}.\n` });

/** Other records may depend on a status, so the lint has to read them all. */
const statusEdit: Edit = (round) => ({
  [adrPath(3)]: `${adrText(3, round % 2 === 0 ? 'Deprecated' : 'Accepted')}Note ${round}.\n`,
});

function adrCommit(repo: TestRepo, edit = textEdit): Contender {
  let round = 0;
  return {
    prepare() {
      const files = edit(round++);
      repo.write(files);
      repo.git('add', ...Object.keys(files));
    },
    run: () => repo.tryGit('commit', '--quiet', '--message', 'Revise a decision'),
  };
}

export function gatedCommit(repo: TestRepo, edit?: Edit): Contender {
  return {
    ...adrCommit(repo, edit),
    confirm: () => assert.match(trailersOf(repo), /^Gate-Evidence: test exit=0 .* how=ran .*\nGate-Plan: /),
  };
}
