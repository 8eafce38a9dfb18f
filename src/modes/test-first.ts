import { createHash } from 'node:crypto';
import type { Standing } from '../approval/standing.ts';
import { isRecordPath } from '../config/paths.ts';
import type { Check, Config } from '../config/schema.ts';
import { isDependencyFile } from '../evidence/content.ts';
import type { EvidenceQuestion } from '../evidence/gate.ts';
import { withProgress } from '../evidence/progress.ts';
import type { CheckResult } from '../evidence/result.ts';
import { checkTree } from '../evidence/run.ts';
import { readResult, storeResult } from '../evidence/store.ts';
import { EVIDENCE_KEY, evidenceState, namesCommand, parseEvidence } from '../evidence/trailers.ts';
import { type Change, diffTrees } from '../git/diff.ts';
import { listTree } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { git } from '../git/run.ts';
import { withPrivateIndex } from '../git/scratch.ts';
import { loadTree } from '../git/worktree.ts';
import { isTestFile } from '../scope/notes.ts';

export type Proof =
  /** `commit` is given where a commit's own failing evidence is the proof. */
  | { state: 'proven'; command: string; exit: number; commit?: string; tail?: string }
  | { state: 'no-check' | 'no-tests' | 'no-source' | 'not-run' | 'passes-on-base' }
  /** The run says nothing of the tests: it could not be made, or the check fails without them too. */
  | { state: 'inconclusive'; result: CheckResult };

type NamedCheck = [name: string, check: Check];

export interface ProofQuestion {
  config: Pick<Config, 'checks' | 'isolate'>;
  /** As for evidence. `trailers` goes by the commits alone, and `stored` also by earlier runs in this clone. */
  source: EvidenceQuestion['source'];
  quiet?: boolean;
}

/** Whether the changed tests fail without the changed source. That they pass with it is the evidence gate's question. */
export async function proveTestFirst(repo: Repo, standing: Standing, question: ProofQuestion): Promise<Proof> {
  const checks = testChecks(question.config);
  const tests = new Set(standing.changes.filter(isWrittenTest).map(({ path }) => path));
  if (checks.length === 0) return { state: 'no-check' };
  if (tests.size === 0) return { state: 'no-tests' };
  if (standing.changes.every(({ path }) => isTestFile(path))) return { state: 'no-source' };
  const stored = question.source === 'trailers' ? undefined : storedProof(repo, standing, checks, question);
  const known = failingCommit(repo, standing, checks, tests) ?? stored;
  if (known?.state === 'proven' || question.source !== 'run') return known ?? { state: 'not-run' };

  let proof: Proof = { state: 'passes-on-base' };
  for (const check of checks) {
    const run = () => runProof(repo, standing, check, question);
    const next = await (question.quiet ? run() : withProgress(`Running ${check[0]} on the base's source`, run));
    if (next.state === 'proven') return next;
    if (next.state === 'inconclusive') proof = next;
  }
  return proof;
}

const isWrittenTest = ({ path, kind }: Change) => kind !== 'delete' && isTestFile(path);

/** A linter that fails is no failing test. Where no name tells them apart, every check counts. */
function testChecks({ checks }: ProofQuestion['config']): NamedCheck[] {
  const all = Object.entries(checks);
  const named = all.filter(([name]) => /test|spec|unit|e2e|integration/i.test(name));
  return named.length > 0 ? named : all;
}

function failingCommit(
  repo: Repo,
  { range }: Standing,
  checks: readonly NamedCheck[],
  tests: ReadonlySet<string>,
): Proof | undefined {
  if (!range.tip) return undefined;
  const format = `--format=%H %T %P%n%(trailers:key=${EVIDENCE_KEY},valueonly,unfold)%x00`;
  const log = [
    '-c',
    'trailer.separators=:',
    'rev-list',
    '--no-merges',
    '--min-parents=1',
    '--no-commit-header',
    format,
  ];
  const commits = git(repo, [...log, '--encoding=UTF-8', range.tip, `^${range.base}`, '--']).split('\0');
  for (const [ids = '', ...values] of commits.map((commit) => commit.trim().split('\n'))) {
    const [commit = '', tree = '', parent = ''] = ids.split(' ');
    for (const evidence of values.map(parseEvidence)) {
      const command = checks.find(([name]) => name === evidence?.check)?.[1].run;
      if (!evidence || !command || !namesCommand(evidence, command) || evidenceState(evidence, tree) !== 'failed')
        continue;
      const changes = diffTrees(repo, parent, commit).filter(({ path }) => !isRecordPath(path));
      const isTestCommit = changes.every(({ path }) => isTestFile(path)) && changes.some(({ path }) => tests.has(path));
      if (isTestCommit) return { state: 'proven', command, exit: evidence.exit, commit };
    }
  }
  return undefined;
}

function storedProof(
  repo: Repo,
  standing: Standing,
  checks: readonly NamedCheck[],
  question: ProofQuestion,
): Proof | undefined {
  const results = checks.map(([, check]) => ({
    command: check.run,
    exit: readResult(repo, proofKey(standing, check, question))?.exit,
  }));
  for (const { command, exit } of results) if (exit) return { state: 'proven', command, exit };
  return results.every(({ exit }) => exit === 0) ? { state: 'passes-on-base' } : undefined;
}

/** The copy holds the tip's installed dependencies, so it takes the tip's manifests too. */
const isCarried = ({ path }: Change) => isTestFile(path) || isDependencyFile(path);

function proofKey({ range, changes }: Standing, { run }: Check, { config }: ProofQuestion): string {
  const facts = ['test-first', run, config.isolate, range.base, changes.filter(isCarried)];
  return createHash('sha256').update(JSON.stringify(facts)).digest('hex');
}

async function runProof(repo: Repo, standing: Standing, [name, check]: NamedCheck, question: ProofQuestion) {
  const { range, changes } = standing;
  const runWith = async (carried: readonly Change[]) => {
    const tree = await treeWith(repo, range.base, carried);
    const request = { checks: { [name]: check }, isolate: question.config.isolate, tree };
    const [result] = await checkTree(repo, { ...request, inCopy: true, force: true, quiet: true });
    return result as CheckResult;
  };
  const carried = changes.filter(isCarried);
  const result = await runWith(carried);
  if (result.state === 'unproven') return { state: 'inconclusive', result } satisfies Proof;
  if (result.state === 'failed') {
    // A broken base, or a copy that lacks something, fails whatever the tests say. A base with no test yet cannot pass.
    const hasTests = listTree(repo, range.base).some(({ path }) => isTestFile(path));
    const control = await runWith(hasTests ? carried.filter(({ path }) => !isTestFile(path)) : changes);
    if (control.state !== 'passed') return { state: 'inconclusive', result: control } satisfies Proof;
  }
  storeResult(repo, proofKey(standing, check, question), result);
  const { command, exit, tail } = result;
  return (exit === 0 ? { state: 'passes-on-base' } : { state: 'proven', command, exit, tail }) satisfies Proof;
}

function treeWith(repo: Repo, base: string, changes: readonly Change[]): Promise<string> {
  return withPrivateIndex(repo, (indexed) => {
    loadTree(indexed, base);
    const input = changes.map(({ newMode, newId, path }) => `${newMode} ${newId}\t${path}\0`).join('');
    git(indexed, ['update-index', '-z', '--index-info'], { input });
    return git(indexed, ['write-tree']);
  });
}
