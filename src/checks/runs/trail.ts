// Carries results that came after their commit was made into the trailers of a later one.
import { existsSync, writeFileSync } from 'node:fs';
import { type Repo, statePath } from '../../git/repo.ts';
import { tryGit } from '../../git/run.ts';
import {
  EARLIER_EVIDENCE_KEY,
  EVIDENCE_KEY,
  type evidenceTrailer,
  PENDING_KEY,
  parseEvidence,
  pendingCheck,
} from '../../records/trailers.ts';
import { outcomesFor } from './outcomes.ts';

const COMMITS_SEARCHED = 30;

/** It spares a git call in each commit of a clone that always waits. */
const markFile = (repo: Repo): string => statePath(repo, 'has-pending-1');

export const notePending = (repo: Repo): void => writeFileSync(markFile(repo), '');

/** `Gate-Evidence-For` lines for the branch's pending checks that have a result by now, and no trailer with it yet. */
export function lateTrailers(repo: Repo, newTree: string, trailerOf: typeof evidenceTrailer): string[] {
  if (!existsSync(markFile(repo))) return [];
  const valuesOf = (key: string) => `%(trailers:key=${key},valueonly,unfold,separator=%x01)`;
  const format = `--format=%T%x00${valuesOf(PENDING_KEY)}%x00${valuesOf(EARLIER_EVIDENCE_KEY)}%x00${valuesOf(EVIDENCE_KEY)}`;
  const args = ['rev-list', '--first-parent', '--no-commit-header', `-${COMMITS_SEARCHED}`, format, 'HEAD', '--'];
  const commits = (tryGit(repo, args) ?? '').split('\n').map((line) => {
    const [tree = '', pending = '', carried = '', own = ''] = line.split('\0');
    return { tree, pending: pending.split('\x01'), carried: carried.split('\x01'), own: own.split('\x01') };
  });
  // An empty commit, as stamp makes after a push, speaks for its parent.
  const stamps = commits.filter(({ tree }, index) => tree === commits[index + 1]?.tree);
  const values = [...commits.flatMap((commit) => commit.carried), ...stamps.flatMap((commit) => commit.own)];
  const carried = values.map(parseEvidence);
  const isCarried = (name: string, tree: string) =>
    carried.some((evidence) => evidence?.check === name && tree.startsWith(evidence.tree));

  const lines = new Set<string>();
  for (const { tree, pending } of commits.toReversed()) {
    for (const name of pending.map((value) => pendingCheck(value, tree))) {
      if (!name || tree === newTree || isCarried(name, tree)) continue;
      const outcome = outcomesFor(repo, tree).find(({ result }) => result.name === name);
      if (outcome) lines.add(trailerOf(outcome.result, tree, EARLIER_EVIDENCE_KEY));
    }
  }
  return [...lines];
}
