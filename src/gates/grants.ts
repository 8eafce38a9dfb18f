// Adds up approvals, and answers which of their entries cover or forbid a path.

import { isNamedLikeKey } from '../branch/drafts.ts';
import type { Listed } from '../config/path-index.ts';
import { isExact, PathIndex } from '../config/path-index.ts';
import type { Change, ChangeKind } from '../git/diff.ts';
import type { Entry, Terms } from '../records/record.ts';
import { isAmongRecords, isProtected } from './protected.ts';

type Lists = Pick<Terms, 'entries' | 'forbidden'>;

/** What a set of approvals allows, added up. */
export class Grants<Approval extends Lists = Lists> {
  private readonly entries: PathIndex<Entry & { approval: Approval }>;
  private readonly bans: PathIndex<Listed & { approval: Approval }>;

  constructor(approvals: readonly Approval[]) {
    this.entries = new PathIndex(
      approvals.flatMap((approval) => approval.entries.map((entry) => ({ ...entry, approval }))),
    );
    this.bans = new PathIndex(
      approvals.flatMap((approval) =>
        approval.forbidden.flatMap(({ path }) => {
          // The plan reader has expanded braces, so any that remain are part of the name.
          // A forbidden folder may be written with or without its trailing `/`.
          const literal = !path.includes('*');
          const paths = isExact({ path, literal }) ? [path, `${path}/`] : [path];
          return paths.map((banned) => ({ path: banned.toLowerCase(), literal, approval }));
        }),
      ),
    );
  }

  /** The entries that name exactly this path, rather than a folder or pattern that contains it. */
  exactly(path: string) {
    return this.entries.exact(path);
  }

  /** The entries that name a path, exact ones first. A plan's folders and patterns never cover what it forbids. */
  of(path: string) {
    const exact = this.exactly(path);
    if (isProtected(path) || isAmongRecords(path)) return exact;
    const banning = this.approvalsBanning(path);
    return [...exact, ...this.entries.around(path).filter(({ approval }) => !banning.has(approval))];
  }

  /** Like `of`, but whoever approves `src/` does not mean `src/.env`. A new key needs an entry such as `certs/*.pem`. */
  forChange({ path, kind }: Pick<Change, 'path' | 'kind'>) {
    const entries = this.of(path);
    return kind === 'add' && isNamedLikeKey(path) ? entries.filter((entry) => isNamedLikeKey(entry.path)) : entries;
  }

  forbids(path: string): boolean {
    return this.approvalsBanning(path).size > 0;
  }

  /** Letter case is ignored: on macOS and Windows, a checkout of `src/Auth.ts` would overwrite `src/auth.ts`. */
  private approvalsBanning(path: string): Set<Approval> {
    const lower = path.toLowerCase();
    return new Set([...this.bans.exact(lower), ...this.bans.around(lower)].map(({ approval }) => approval));
  }
}

/** Whether entries for one path allow a kind of change to it. */
export function allows(entries: readonly Entry[], change: ChangeKind): boolean {
  const has = (kind: Entry['kind']) => entries.some((entry) => entry.kind === kind);
  const adds = has('add') || has('any');
  const replaces = has('delete') && adds;
  return { add: adds, modify: has('modify') || has('any') || replaces, delete: has('delete'), type: replaces }[change];
}
