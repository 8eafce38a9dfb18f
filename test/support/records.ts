import type { TestRepo } from './repo.ts';

/** The record that was committed last, with its path. */
export function lastRecord(repo: TestRepo) {
  const path = repo.git('log', '-1', '--diff-filter=A', '--name-only', '--format=', '--', '.gates/approvals');
  return { ...JSON.parse(repo.read(path)), path };
}
