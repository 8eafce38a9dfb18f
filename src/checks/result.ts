// What running a check gives: a pass, a failure, or no result and the reason why.
import { CONFIG_PATH } from '../config/paths.ts';
import { listSome, shellQuote } from '../lib/text.ts';
import type { Run } from '../records/trailers.ts';
import type { TestReport } from '../reports/report.ts';
import type { Neighbours } from './packages/neighbours.ts';

/** Why a check has no result, and what to do about it. */
export interface NoResultReason {
  /**
   * `changed`, `appeared`: tracked files changed during the run, or untracked ones were added.
   * `copy`: the run would not have been about the tested tree.
   * `prerequisite`: it was not started, because something that it needs first is missing.
   * The others: it exited 0, but did not show that its tests passed.
   */
  kind: 'changed' | 'appeared' | 'copy' | 'prerequisite' | 'masked' | 'cut-short' | 'no-tests';
  why: string;
  fix: string;
}

/** Whether a run with this outcome puts an earlier pass on the same content in doubt. */
export const refutesPass = ({ kind }: NoResultReason): boolean => kind !== 'copy' && kind !== 'prerequisite';

/** What the working tree has and the copy did not. */
export interface MissingFiles {
  untracked: string[];
  changed: string[];
  ignored: string[];
}

interface Output {
  /** The file with the whole output. There is none where nothing ran. */
  log?: string;
  /** The last lines of the log, unless the check passed. */
  tail?: string;
  /** Given when the check failed in the copy. */
  missingFiles?: MissingFiles;
  /** What the test runners said they ran, if any was seen. */
  report?: TestReport;
}

export interface ProvenResult extends Omit<Run, 'report'>, Output {
  state: 'passed' | 'failed';
  timedOut?: boolean;
  /** The test files that ran as plain programs. */
  scripts?: string[];
  neighbours?: Neighbours;
}

/** A run that proves nothing. It gets no trailer and is not stored. */
export interface UnprovenResult extends Output {
  state: 'unproven';
  name: string;
  command: string;
  reason: NoResultReason;
}

export type CheckResult = ProvenResult | UnprovenResult;

export const isProven = (result: CheckResult): result is ProvenResult => result.state !== 'unproven';

export function noResult(
  { name, command }: { name: string; command: string },
  reason: NoResultReason,
  output: Output = {},
): UnprovenResult {
  const { log, tail, missingFiles, report } = output;
  return { state: 'unproven', name, command, reason, log, tail, missingFiles, report };
}

const aboutCopy = (why: string, fix: string): NoResultReason => ({ kind: 'copy', why, fix });

/** Every reason for having no result. */
export const reasons = {
  filesChanged: (paths: readonly string[], inCopy: boolean): NoResultReason => ({
    kind: 'changed',
    why: `tracked files changed while it ran: ${listSome(paths)}`,
    fix: inCopy
      ? 'Neither a check nor isolate.setup may rewrite tracked files. Commit what it writes, then run: git gates check'
      : 'Commit or undo those changes, leave the files alone while the check runs, then run: git gates check',
  }),

  filesAppeared: (paths: readonly string[]): NoResultReason => ({
    kind: 'appeared',
    why: `untracked files appeared while it ran: ${listSome(paths)}`,
    fix: 'Run it again: git gates check',
  }),

  cannotCompare: (cause: string): NoResultReason => ({
    kind: 'changed',
    why: `it is not known whether tracked files changed while it ran: ${cause}`,
    fix: 'Run it again: git gates stamp',
  }),

  prerequisite: (earlier: string): NoResultReason => ({
    kind: 'prerequisite',
    why: `it runs after ${earlier}, which did not pass`,
    fix: `Get ${earlier} to pass, then run: git gates check`,
  }),

  noBase: (): NoResultReason => ({
    kind: 'prerequisite',
    why: "it needs GATES_BASE, and this clone cannot find the branch's base",
    fix: 'To see why: git gates status',
  }),

  setupFailed: (command: string, exit: number) =>
    aboutCopy(
      `isolate.setup failed in the copy with exit ${exit}: ${command}`,
      `Fix that failure, or correct isolate.setup in ${CONFIG_PATH}. Commit, then run: git gates stamp`,
    ),

  namesClash: (paths: readonly string[]) =>
    aboutCopy(
      `this file system cannot hold both of ${listSome(paths)}, whose names differ only in case`,
      'Rename or remove one of them. Commit, then run: git gates stamp',
    ),

  otherDependencies: (paths: readonly string[]) =>
    aboutCopy(
      `the installed dependencies are those of the working tree, where ${listSome(paths)} differs`,
      `Bring the working tree to that commit (git status shows what differs) and install its dependencies,\nor set isolate.setup in ${CONFIG_PATH} to the command that installs them. Then run: git gates stamp`,
    ),

  outdatedPackages: (lock: string, packages: readonly string[], install: string) =>
    aboutCopy(
      `the installed packages are not those of ${lock}: ${listSome(packages, 3)}`,
      `In the folder of ${lock}, run: ${install}\nThen run: git gates stamp`,
    ),

  editedPackages: (paths: readonly string[]) =>
    aboutCopy(
      `it passed with installed packages that were edited after their install: ${listSome(paths, 3)}`,
      `A fresh install lacks that edit. Commit it as a patch, as patch-package and pnpm patch do, or remove node_modules or the\nPython package and install again (with Bun, after: bun pm cache rm). Then run: git gates stamp`,
    ),

  unappliedPatches(patches: readonly string[], postinstall?: string) {
    const script = postinstall ? `${postinstall} && patch-package` : 'patch-package';
    return aboutCopy(
      `it passed with the edit in ${listSome(patches, 3)}, which no install applies`,
      `With patch-package in devDependencies, run: npm pkg set ${shellQuote(`scripts.postinstall=${script}`)}\nCommit, then run: git gates stamp`,
    );
  },

  installedCopy: (site: string, paths: readonly string[]) =>
    aboutCopy(
      `it passed with a copy of the project in ${site}, where ${listSome(paths, 3)} is not from the code under test`,
      'Remove any build folder, and install the project there again from that code: pip install --force-reinstall --no-deps .\nWith -e, later edits to Python files need no install. Then run: git gates stamp',
    ),

  linkedPackages: (names: readonly string[]) =>
    aboutCopy(
      `it passed with ${listSome(names)} linked to a folder outside the project, in place of the version in package.json`,
      'Remove the link from node_modules and install again. Then run: git gates stamp',
    ),

  inheritedDependencies: (checkout: string, paths: readonly string[]) =>
    aboutCopy(
      `the installed dependencies are those of ${checkout}, where ${listSome(paths)} differs`,
      'Install the dependencies in this worktree, in a folder of its own. Then run: git gates stamp',
    ),

  editableInstall: (file: string, checkout: string) =>
    aboutCopy(
      `an editable install (${file}) would load the code in ${checkout}, which is not the code under test`,
      `Install the project into a virtual environment in this worktree (python3 -m venv .venv), or set isolate.setup\nin ${CONFIG_PATH} to a command that does, such as uv sync. Then run: git gates stamp`,
    ),

  staleBuild: (folders: readonly string[]) =>
    aboutCopy(
      `it passed with the working tree's ${listSome(folders)}, which may have been built from other code`,
      `In ${CONFIG_PATH}, take that out of isolate.copy and add a check "build" that makes it.\nCommit, then run: git gates stamp`,
    ),

  needsIgnoredFiles: (paths: readonly string[]) =>
    aboutCopy(
      `it fails in a copy, but passes there with these ignored files: ${listSome(paths)}`,
      `Commit a source file with git add --force. Add a package to the lock file. Build output needs a check "build" in\n${CONFIG_PATH}, and a local file such as .env belongs in isolate.copy.\nTo find the settings: git gates doctor --copy`,
    ),

  controlFailed: (commit: string) =>
    aboutCopy(
      `it fails in a copy, and the earlier commit ${commit} earns no pass there either, so the copy may be the cause`,
      `Commit from a working tree with no other changes or ignored files, or give the copy what it needs with isolate in ${CONFIG_PATH}.\nTo find the settings: git gates doctor --copy`,
    ),
};
