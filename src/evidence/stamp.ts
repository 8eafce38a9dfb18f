import { CONFIG_PATH } from '../config/paths.ts';
import { MAX_CONFIG_BYTES, parseConfig, requireWorkingConfig } from '../config/read.ts';
import type { Config } from '../config/schema.ts';
import { type Commit, readCommits, writeCommit } from '../git/commit.ts';
import { readObjects } from '../git/objects.ts';
import { type Repo, resolveCommit } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { trailerValues } from '../git/trailers.ts';
import { GatesError } from '../report/error.ts';
import { shortId } from '../report/text.ts';
import { decodeText } from '../shell/files.ts';
import { replaceTrailers } from '../shell/message.ts';
import { type CheckResult, isProven } from './result.ts';
import { checkTree } from './run.ts';
import { EVIDENCE_KEY, evidenceTrailer, PLAN_KEY, planTrailer, saysTheSame } from './trailers.ts';

export interface Stamp {
  before: string;
  after: string;
  action: 'kept' | 'rewritten' | 'added';
  results: CheckResult[];
}

/**
 * Tests the tip, or every unpushed commit, and gives each the trailers that it earned; oldest first.
 * Only HEAD moves, once, at the end, so a stamp that is cut short has changed nothing.
 */
export async function stampCommits(repo: Repo, { all }: { all: boolean }): Promise<Stamp[]> {
  const tip = resolveCommit(repo, 'HEAD');
  if (!tip) throw new GatesError('There is no commit to stamp yet', 'Make one: git commit');
  const walk = [
    'rev-list',
    '--topo-order',
    '--reverse',
    ...(all ? [] : ['--max-count=1']),
    tip,
    '--not',
    '--remotes',
    '--',
  ];
  const unpushed = git(repo, walk).split('\n').filter(Boolean);
  const isPushed = unpushed.length === 0;

  const stamps = new Map<string, Stamp>();
  for (const commit of readCommits(repo, isPushed ? [tip] : unpushed)) {
    const config = configOf(repo, commit.id) ?? (commit.id === tip ? requireWorkingConfig(repo) : undefined);
    const results = config ? await checkTree(repo, { ...config, tree: commit.tree, commit: commit.id }) : [];
    const parents = commit.parents.map((parent) => stamps.get(parent)?.after ?? parent);
    const after = isPushed ? addAfter(repo, commit, results) : rewrite(repo, commit, parents, results);
    const action = after === commit.id ? 'kept' : isPushed ? 'added' : 'rewritten';
    stamps.set(commit.id, { before: commit.id, after, action, results });
  }
  moveHead(repo, tip, stamps.get(tip)?.after ?? tip);
  return [...stamps.values()];
}

/** Undefined before the install. */
function configOf(repo: Repo, commit: string): Config | undefined {
  const [file] = readObjects(repo, [`${commit}:${CONFIG_PATH}`]);
  const name = `${CONFIG_PATH} in ${shortId(commit)}`;
  return file && parseConfig(decodeText(file.content, name, MAX_CONFIG_BYTES), name);
}

function rewrite(repo: Repo, commit: Commit, parents: string[], results: readonly CheckResult[]): string {
  const message = isStamped(repo, commit, results)
    ? commit.message
    : replaceTrailers(commit.message, trailersFor(repo, commit, results));
  const isSame = message.equals(commit.message) && parents.join() === commit.parents.join();
  return isSame ? commit.id : writeCommit(repo, { ...commit, parents, message });
}

function addAfter(repo: Repo, commit: Commit, results: readonly CheckResult[]): string {
  if (!results.some(isProven) || isStamped(repo, commit, results)) return commit.id;
  const subject = Buffer.from(`Record evidence for ${shortId(commit.id)}\n`);
  const message = replaceTrailers(subject, trailersFor(repo, commit, results));
  return writeCommit(repo, { tree: commit.tree, parents: [commit.id], message, encoding: 'UTF-8' });
}

function isStamped(repo: Repo, { id, tree }: Commit, results: readonly CheckResult[]): boolean {
  const values = trailerValues(repo, id, EVIDENCE_KEY);
  const runs = results.filter(isProven);
  return values.length === runs.length && runs.every((run) => values.some((value) => saysTheSame(value, run, tree)));
}

function trailersFor(repo: Repo, { id, tree }: Commit, results: readonly CheckResult[]): string[] {
  const plans = trailerValues(repo, id, PLAN_KEY);
  return [...results.filter(isProven).map((result) => evidenceTrailer(result, tree)), ...plans.map(planTrailer)];
}

function moveHead(repo: Repo, from: string, to: string): void {
  if (from === to) return;
  if (resolveCommit(repo, 'HEAD') !== from) {
    throw new GatesError('HEAD moved while the checks ran, so nothing was stamped', 'Run it again: git gates stamp');
  }
  git(repo, ['update-ref', '-m', 'gates stamp', 'HEAD', to, from]);
}
