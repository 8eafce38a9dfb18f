// What `plan show` and `plan prompt` print with `--json`.

/** `any` is add or modify: deleting always needs its own verb. */
export type EntryKind = 'add' | 'modify' | 'delete' | 'any';

export interface PlanEntry {
  /** From the root, in NFC, braces expanded: a file, a folder with a trailing `/`, or a pattern with `*`. */
  path: string;
  kind: EntryKind;
  line: number;
  reason?: string;
  /** The names after `#`. Only these may change among the file's existing definitions. */
  definitions?: string[];
  /** What the plan wrote, where that was a bare file name, a shortened path or an absolute one. */
  resolvedFrom?: string;
}

export interface UnreadLine {
  line: number;
  text: string;
  why: string;
}

export interface PlanJson {
  /** From the root; only the file's name where it lies outside the repository. */
  file: string;
  title?: string;
  mode?: 'ultra-light' | 'light' | 'standard' | 'high-risk' | 'critical';
  entries: PlanEntry[];
  /** Files that the plan seems to change. They are granted only if a person picks them. */
  suggested: PlanEntry[];
  forbidden: { path: string; line: number }[];
  unread: UnreadLine[];
}

export interface PlanPromptJson {
  prompt: string;
}
