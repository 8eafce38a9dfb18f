// What the rules about a net diff are given.
import type { BranchState } from '../branch/state.ts';
import type { AllowKind } from '../config/schema.ts';
import type { StoredComparisons } from '../definitions/stored.ts';
import type { Terms } from '../records/record.ts';
import type { OwnConfig } from './config.ts';

export interface ChangeFacts<Approval extends Terms = Terms>
  extends Pick<BranchState, 'policy' | 'adopting' | 'changes' | 'rejections'> {
  approvals: Approval[];
  /** The commit or tree that the change starts from, then the target's present commit if that is known. */
  before: readonly string[];
  /** The tree that the change leads to. */
  tree: string;
  /** The config in that tree. */
  own: OwnConfig;
  /** Those of the files that the source in that tree imports. */
  importedBySource(paths: readonly string[]): string[];
  /** Earlier comparisons of definitions. They serve for notes, and never for what may block. */
  comparisons?: StoredComparisons;
  /** The change is history, so there is no key left to hold back. */
  isPublished?: boolean;
}

/** The content of git objects, by the names that `objectsToRead` gave. */
export type Contents = ReadonlyMap<string, Buffer | undefined>;

/** Whether an allowed kind covers one file. */
export interface Allowance {
  kind: AllowKind;
  /** Why the kind does not cover this change. Without one, it does. */
  refusal?: string;
}
