// Keeps the comparisons of definitions between runs. `status`, the Stop hook and each push of a branch ask about the
// same files again, and parsing them is most of a verdict's time.
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Change } from '../git/diff.ts';
import { type Repo, statePath } from '../git/repo.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { tryOrUndefined } from '../lib/error.ts';
import { packageVersion } from '../lib/package.ts';
import type { FileDefinitions } from './changes.ts';

const FOLDER = 'definitions-1';
const MOST_KEPT = 2000;

const keyOf = ({ oldId, newId, path }: Change) => `${oldId} ${newId} ${path}`;

export class StoredComparisons {
  readonly #repo: Repo;
  #entries: Map<string, FileDefinitions> | undefined;
  #hasGrown = false;

  constructor(repo: Repo) {
    this.#repo = repo;
  }

  get(change: Change): FileDefinitions | undefined {
    return this.#all().get(keyOf(change));
  }

  remember(change: Change, compare: () => FileDefinitions): FileDefinitions {
    const known = this.get(change);
    if (known) return known;
    const found = compare();
    // A blob that a partial clone lacks may be there next time.
    if ('unreadable' in found) return found;
    this.#all().set(keyOf(change), found);
    this.#hasGrown = true;
    return found;
  }

  /** It only saves time, so a git directory that cannot be written to is no error. */
  save(): void {
    if (!this.#hasGrown) return;
    tryOrUndefined(() => {
      const file = join(makeStateFolder(this.#repo, FOLDER), packageVersion());
      rmSync(file, { force: true });
      writeFileSync(file, JSON.stringify([...this.#all()].slice(-MOST_KEPT)));
    });
  }

  /** A file that is damaged or half written counts as none. */
  #all(): Map<string, FileDefinitions> {
    const read = () => JSON.parse(readFileSync(statePath(this.#repo, FOLDER, packageVersion()), 'utf8'));
    this.#entries ??= tryOrUndefined(() => new Map(read())) ?? new Map();
    return this.#entries;
  }
}
