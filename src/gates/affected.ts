// The rule about which files a check depends on, and so when `onlyIfChanged` skips it.
import { posix } from 'node:path';
import { withPrerequisites } from '../config/check-order.ts';
import { compileGlobs, type Matcher } from '../config/glob.ts';
import { CONFIG_PATH, isRecordPath, LOCK_FILES, MANIFESTS } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import type { Finding } from '../findings/finding.ts';
import type { Change } from '../git/diff.ts';
import { SUBMODULE_MODE } from '../lib/file-modes.ts';
import { listSome } from '../lib/text.ts';

interface AffectedFacts {
  checks: Config['checks'];
  /** The checks in the base's config. */
  baseChecks: Config['checks'];
  /** The diff from the base. */
  changes: readonly Change[];
  /** Whether the tested tree has a file that this entry of `paths` matches. */
  hasMatch(glob: string): boolean;
}

/** The checks with `onlyIfChanged` that are neither run nor required. What affects a prerequisite affects them too. */
export function unaffectedChecks({ checks, baseChecks, changes, hasMatch }: AffectedFacts): string[] {
  const isAffected = (name: string) => {
    const { paths } = checks[name] as Check;
    const matches = matchPaths(paths);
    const affects = ({ path, oldMode, newMode }: Change) =>
      !isRecordPath(path) && (matches(path) || isDependencyFile(path) || [oldMode, newMode].includes(SUBMODULE_MODE));
    const isRedefined = JSON.stringify(checks[name]) !== JSON.stringify(baseChecks[name]);
    // A misspelt entry would otherwise turn the check off for good.
    const entries = paths.filter((glob) => !glob.startsWith('!'));
    return isRedefined || changes.some(affects) || entries.length === 0 || !entries.every(hasMatch);
  };
  const optional = Object.keys(checks).filter((name) => checks[name]?.onlyIfChanged);
  return optional.filter((name) => !withPrerequisites(checks, [name]).some(isAffected));
}

const SOURCE_EXTENSIONS =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|java|kt|scala|cs|fs|rb|php|swift|dart|exs?|lua|zig|[ch](pp|h|c)?|sh|sql)$/;

const isSourceCode = (path: string): boolean => SOURCE_EXTENSIONS.test(path);

/** A change to such a file makes no check run again, so the passes say nothing about it. */
export function uncoveredSource(checks: Config['checks'], changes: readonly Change[]): Finding[] {
  const matchers = Object.values(checks).map(({ paths }) => matchPaths(paths));
  const sources = changes.map(({ path }) => path).filter(isSourceCode);
  const uncovered = sources.filter((path) => !matchers.some((matches) => matches(path)));
  if (matchers.length === 0 || uncovered.length === 0) return [];
  return [
    {
      code: 'evidence/uncovered',
      severity: 'warn',
      message: `no check's paths cover ${listSome(uncovered)}, so no result is about that code`,
      fix: `If a check reads it, add it to that check's "paths" in ${CONFIG_PATH}, then run: git gates check`,
    },
  ];
}

export function skippedNotes(names: readonly string[]): Finding[] {
  return names.map((name) => ({
    code: 'evidence/skipped',
    severity: 'note',
    message: `${name} skipped: nothing that it depends on has changed`,
  }));
}

/** A patch that patch-package, pnpm, yarn or bun applies to an installed package. */
export const isPackagePatch = (path: string): boolean => /(^|\/)patches\/.*\.patch$/.test(path);

/** Whether the file decides what gets installed. */
export function isDependencyFile(path: string): boolean {
  const name = posix.basename(path);
  return MANIFESTS.has(name) || LOCK_FILES.has(name) || isPackagePatch(path);
}

/** A name with no trailing `/` may still be a folder. Missing its files would skip a check that should run. */
export function matchPaths(paths: readonly string[]): Matcher {
  return compileGlobs(paths.flatMap((glob) => (/[/*]$/.test(glob) ? glob : [glob, `${glob}/`])));
}
