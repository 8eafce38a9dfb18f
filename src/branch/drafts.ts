// Which refused changes may stay in a branch's history once a later commit has undone them.
import { basename } from 'node:path/posix';
import { compileGlobs } from '../config/glob.ts';
import { LOCK_FILES, MANIFESTS } from '../config/paths.ts';
import type { Change } from '../git/diff.ts';
import { isCollectedTest, isSourceOrProse } from '../lib/test-paths.ts';

const KEY_NAME =
  /^(id_(rsa|dsa|ecdsa|ed25519)|\.(netrc|npmrc|pypirc|envrc|git-credentials)|\.env\.(?!example|sample|template).+)$/s;
const KEY_DATA = /^(credentials|secrets?)(\.(json|ya?ml|toml))?$|\.(env|pem|key|p12|pfx|jks)$/;

/** Such a file is kept back even if no verdict ever saw it. */
export function isNamedLikeKey(path: string): boolean {
  const name = basename(path);
  return KEY_NAME.test(name) || KEY_DATA.test(name);
}

/** Matches `scope.exempt` against new content. Whoever exempts `docs/` does not mean `docs/.env`. */
export function newContentExemptBy(exempt: readonly string[]): (path: string) => boolean {
  const isExempt = compileGlobs(exempt);
  const isExemptKey = compileGlobs(exempt.filter((glob) => glob.startsWith('!') || isNamedLikeKey(glob)));
  return (path) => isExempt(path) && (!isNamedLikeKey(path) || isExemptKey(path));
}

/** Code, prose and manifests are written to be published, so their drafts and undone edits are an honest history. */
export function hasHarmlessDrafts(path: string): boolean {
  const name = basename(path);
  // A text file is as often a list of passwords as it is prose.
  if (name.endsWith('.txt')) return false;
  return (
    isSourceOrProse(path) ||
    isCollectedTest(path) ||
    MANIFESTS.has(name) ||
    LOCK_FILES.has(name) ||
    path.startsWith('.gates/')
  );
}

/** Whether a refused change must be taken out of the commits, and not just undone by a later one. */
export const mustLeaveHistory = ({ path, kind }: Change): boolean =>
  kind === 'add' || (kind !== 'delete' && !hasHarmlessDrafts(path));
