import type { Repo } from './repo.ts';
import { git } from './run.ts';

/** The values of one trailer of a commit, as git reads them with its default settings. */
export function trailerValues(repo: Repo, commit: string, key: string): string[] {
  const format = `--format=%(trailers:key=${key},valueonly,unfold)`;
  const args = ['-c', 'trailer.separators=:', 'rev-list', '--max-count=1', '--no-commit-header', '--encoding=UTF-8'];
  return git(repo, [...args, format, commit, '--'])
    .split('\n')
    .filter(Boolean);
}
