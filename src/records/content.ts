// The digest that ties a waiver, a review or a handoff to the exact changes that it is about.
import { createHash } from 'node:crypto';
import { isRecordPath } from '../config/paths.ts';
import type { Repo } from '../git/repo.ts';
import { gitBytes } from '../git/run.ts';

// These flags override every user setting. One line of context locates a change, yet usually survives a rebase.
const PATCH = [
  ...['-c', 'core.quotePath=true', '-c', 'diff.suppressBlankEmpty=false', 'diff-tree', '-r', '--unified=1', '--text'],
  ...['--no-renames', '--ignore-submodules=none', '--diff-algorithm=myers', '--indent-heuristic'],
];

/** A digest of the net diff less the records: any later edit changes it, a clean rebase does not. */
export function contentDigest(repo: Repo, range: { base: string; tree: string }): string {
  return digestOfPatch(contentPatch(repo, range));
}

function contentPatch(repo: Repo, { base, tree }: { base: string; tree: string }): Buffer {
  return gitBytes(repo, [...PATCH, base, tree, '--'], { env: { GIT_DIFF_OPTS: undefined } });
}

function digestOfPatch(patch: Buffer): string {
  const hash = createHash('sha256');
  let inRecord = false;
  for (const line of patch.toString('latin1').split('\n').slice(0, -1)) {
    if (line.startsWith('diff --git ')) inRecord = isRecordPath(/^diff --git a\/(\S+) b\/\S+$/.exec(line)?.[1] ?? '');
    if (!inRecord && !line.startsWith('index ')) hash.update(line.startsWith('@@') ? '@@\n' : `${line}\n`, 'latin1');
  }
  return hash.digest('hex');
}
