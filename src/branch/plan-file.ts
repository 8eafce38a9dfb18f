// Finds and opens plan files, and tells which of them nobody has approved or rejected yet.
import { existsSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { listTree, listWorkingFiles } from '../git/objects.ts';
import { type Repo, repoPath } from '../git/repo.ts';
import { GatesError, tryOrUndefined } from '../lib/error.ts';
import { readText } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';
import { MAX_PLAN_BYTES, type Plan } from '../plan/plan.ts';
import { readPlan } from '../plan/read.ts';
import type { ApprovalRecord } from '../records/record.ts';
import { headState } from './state.ts';

export interface PlanFile {
  /** From the root; only the file's name where it lies outside the repository. */
  name: string;
  text: string;
  sha256: string;
  plan: Plan;
}

export function openPlanFile(repo: Repo, file: string): PlanFile {
  const path = repoPath(repo, existsSync(file) ? realpathSync(file) : file);
  const name = path.startsWith('../') ? basename(file) : path;
  const text = readText(file, name, MAX_PLAN_BYTES);
  if (text === undefined) throw new GatesError(`There is no plan at ${path}`, 'Start one: git gates plan new NAME');
  return {
    name,
    text,
    sha256: fileDigest(file),
    plan: readPlan(text, { root: repo.root, files: () => listWorkingFiles(repo), baseFiles: () => baseFiles(repo) }),
  };
}

/** The files that the branch started from, or those of the working tree where it has no base. */
export function baseFiles(repo: Repo): readonly string[] {
  const base = tryOrUndefined(() => headState(repo, { offline: true }).range.base);
  return base ? listTree(repo, base).map(({ path }) => path) : listWorkingFiles(repo);
}

export const unticked = (text: string): string => text.replaceAll(/\[[xX]\]/g, '[ ]');

/** Whether a plan is the one with this digest, but for ticked boxes. */
export const isSameText = (source: PlanFile, digest: string | undefined): boolean =>
  digest === source.sha256 || digest === sha256(unticked(source.text));

export const isPlanName = (path: string): boolean =>
  /\.(md|markdown)$/i.test(path) && !/^(\.|readme\.)/i.test(basename(path));

/** The absolute paths of the plans in a folder, newest first. */
export function planFilesIn(folder: string): string[] {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  return names
    .filter(isPlanName)
    .map((name) => ({ file: join(folder, name), stats: statSync(join(folder, name), { throwIfNoEntry: false }) }))
    .flatMap(({ file, stats }) => (stats?.isFile() ? { file, time: stats.mtimeMs } : []))
    .sort((a, b) => b.time - a.time)
    .map(({ file }) => file);
}

/** The plans that are new, or edited since they were approved or rejected. */
export function undecidedPlans(files: readonly string[], records: readonly ApprovalRecord[]): string[] {
  const decided = new Set(records.map((record) => 'plan' in record && record.plan.sha256));
  return files.filter((file) => !decided.has(fileDigest(file)));
}

function fileDigest(file: string): string {
  return sha256(readFileSync(file));
}
