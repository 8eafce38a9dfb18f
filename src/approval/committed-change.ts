// Finds the committed change that a review or a handoff is about, and commits a record that is tied to it.
import { type BranchState, headState } from '../branch/state.ts';
import { commitAllCommand } from '../git/commit-advice.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { marks, printError } from '../output/terminal.ts';
import { contentDigest } from '../records/content.ts';
import { formatRecord, seal } from '../records/envelope.ts';
import { authorOf } from '../records/person.ts';
import { commitRecord } from './decision.ts';

/** The committed change that a review or a handoff is about. */
export interface CommittedChange {
  repo: Repo;
  branchState: BranchState;
  /** The digest that binds a record to it. */
  content: string;
}

export function committedChange(verb: string): CommittedChange {
  const repo = openRepo();
  const branchState = headState(repo);
  const { range, changes } = branchState;
  if (changes.length === 0) {
    throw new GatesError(
      `There is nothing to ${verb}: ${range.branch ?? 'HEAD'} has no committed change`,
      `Commit the work first: ${commitAllCommand(repo)}`,
    );
  }
  if (git(repo, ['status', '--porcelain', '--untracked-files=no']) !== '') {
    printError(`${marks.warn} Uncommitted edits are left out. Committing them will make a review or a handoff stale.`);
  }
  return { repo, branchState, content: contentDigest(repo, range) };
}

/** Seals the record, and commits it alone. */
export function recordForChange<Body extends object>(
  { repo, branchState, content }: CommittedChange,
  { kind, folder }: { kind: string; folder: string },
  body: Body,
) {
  const title = `${kind} ${branchState.range.branch ?? ''}`;
  const record = seal({ content, ...body }, title, authorOf(repo));
  const file = { path: `${folder}${record.id}.json`, text: formatRecord(record), subject: `record ${record.id}` };
  commitRecord(repo, branchState, file);
  return record;
}
