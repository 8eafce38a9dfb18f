import { contentDigest } from '../approval/content.ts';
import { formatRecord, seal } from '../approval/envelope.ts';
import { authorOf } from '../approval/person.ts';
import { headStanding, type Standing } from '../approval/standing.ts';
import { openRepo, type Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { GatesError } from '../report/error.ts';
import { marks, tell } from '../report/output.ts';
import { commitRecord } from '../verdict/decision.ts';

/** The committed change that a review or a handoff is about. */
export interface CommittedWork {
  repo: Repo;
  standing: Standing;
  /** The digest that binds a record to it. */
  content: string;
}

export function committedWork(verb: string): CommittedWork {
  const repo = openRepo();
  const standing = headStanding(repo);
  const { range, changes } = standing;
  if (changes.length === 0) {
    throw new GatesError(
      `There is nothing to ${verb}: ${range.branch ?? 'HEAD'} has no committed change`,
      'Commit the work first: git add --all && git commit',
    );
  }
  if (git(repo, ['status', '--porcelain', '--untracked-files=no']) !== '') {
    tell(`${marks.warn} Uncommitted edits are left out. Committing them will make a review or a handoff stale.`);
  }
  return { repo, standing, content: contentDigest(repo, range) };
}

/** Seals the record, and commits it alone. */
export function recordAbout<Body extends object>(
  { repo, standing, content }: CommittedWork,
  { kind, folder }: { kind: string; folder: string },
  body: Body,
) {
  const record = seal({ content, ...body }, `${kind} ${standing.range.branch ?? ''}`, authorOf(repo));
  const file = { path: `${folder}${record.id}.json`, text: formatRecord(record), subject: `record ${record.id}` };
  commitRecord(repo, standing, file);
  return record;
}
