// CI judges a branch with the target's version of install-gates, and version 0.1.0 rejects a record with a field that it
// does not know. So a newer form of record is refused until the upgrade has landed.

import { JAPANESE_LETTERS } from '../config/paths.ts';
import { readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import type { BranchState } from './state.ts';

const SCHEMA_PATH = '.gates/config.schema.json';

type TargetFacts = Pick<BranchState, 'range' | 'policy' | 'adopting'>;

/**
 * Whether the target's version reads accepted tests, waivers of one check, and `"how": "prompt"`. These came with the
 * config key `tests.guard`. The installer commits its config schema, which shows this however the package is delivered.
 */
export function targetReadsNewRecords(repo: Repo, { range, policy, adopting }: TargetFacts): boolean {
  if (adopting || !range.target || policy.tests.guard !== 'off' || policy.approval.prompt) return true;
  const [schema] = readObjects(repo, [`${range.target.commit}:${SCHEMA_PATH}`]);
  return schema?.content.includes('"guard"') ?? false;
}

/** Whether the id of a record with this title holds Japanese. For an older target, it keeps only the ASCII. */
export function idKeepsJapanese(repo: Repo, facts: TargetFacts, title: string): boolean {
  return new RegExp(`[${JAPANESE_LETTERS}]`).test(title.normalize('NFKC')) && targetReadsNewRecords(repo, facts);
}

/** `form` names what would be recorded, such as "a waiver of one check". */
export function requireTargetReads(repo: Repo, facts: TargetFacts, form: string): void {
  if (targetReadsNewRecords(repo, facts)) return;
  throw new GatesError(
    `${facts.range.target?.label} has an older install-gates, which cannot read ${form}, so nothing was recorded`,
    'Upgrade it first, in a change of its own: git gates install',
  );
}
