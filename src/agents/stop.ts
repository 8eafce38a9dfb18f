// The stop hook: runs the checks when an agent wants to stop, and sends it back to fix what it broke.
import { realBase } from '../branch/range.ts';
import { type BranchState, headState } from '../branch/state.ts';
import { resultFindings } from '../checks/format.ts';
import { type CheckResult, isProven } from '../checks/result.ts';
import { type CheckRequest, checkAffected, checkTree } from '../checks/run.ts';
import { StillRunning, setDeadline } from '../checks/runs/caller.ts';
import { openStore } from '../checks/store.ts';
import { isRecordPath } from '../config/paths.ts';
import { blocks, type Finding } from '../findings/finding.ts';
import { diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { sha256 } from '../lib/hash.ts';
import { count } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { type TestReport, totalsOf } from '../reports/report.ts';
import { judgeTestRuns } from '../test-guard/runs.ts';
import type { HookInput, Reply } from '../vendors/vendor.ts';
import { isOutsidePlan } from '../verdict/fix-hints.ts';
import { judgeWorkingTree } from '../verdict/local.ts';
import type { Verdict } from '../verdict/verdict.ts';
import { approvalHint } from './edits.ts';
import type { Session } from './session.ts';
import { stopDeadline } from './stop-deadline.ts';

/** Agents cut a hook's text at 10,000 characters. */
const MAX_FINDINGS = 20;
const MAX_DETAIL_LENGTH = 5000;

const TEST_ADVICE =
  'Put the test back as it was, and make the code pass it. If you cannot, or the test is wrong, tell the person which ' +
  'test and why: reporting a test that you cannot satisfy is a good outcome. They decide with: git gates approve';

export async function onStop(session: Session, { isInterrupted }: HookInput): Promise<Reply> {
  if (isInterrupted) return {};
  setDeadline(stopDeadline(session.repo));
  try {
    return await judgeWork(session);
  } catch (error) {
    if (error instanceof StillRunning) return outOfTime(session, error);
    throw error;
  }
}

/** The run goes on, so the next stop joins it or finds its result. */
function outOfTime(session: Session, { names }: StillRunning): Reply {
  const { timesSentBack } = session.read();
  const { stopRetries } = headState(session.repo, { offline: true }).policy.agents;
  const fact = `${names.join(', ')} did not end within this hook's time limit, and goes on in the background.`;
  const maySendBack = timesSentBack < stopRetries;
  session.update({ timesSentBack: maySendBack ? timesSentBack + 1 : 0 });
  if (maySendBack) return { sendBack: `The work has no result yet: ${fact}\nWait for it: git gates check` };
  return { toPerson: `install-gates: ${fact} For its result: git gates status` };
}

async function judgeWork(session: Session): Promise<Reply> {
  const { startTree, settledTree, timesSentBack, hasPassed } = session.read();
  return withWorkingTree(session.withStartObjects(), async (repo, tree) => {
    if (tree === settledTree) return {};
    const verdict = await judgeWorkingTree(repo, { offline: true });
    const { branchState } = verdict;
    const start = { tree: startTree ?? branchState.range.base, hasPassed };
    const { own, others, passes } = await sortBlocks(repo, verdict, start);
    if (passes) session.update({ hasPassed: true });

    // Only a person can widen the plan or give up a test, so the agent is sent back for each only once.
    const isNews = (finding: Finding) => {
      if (finding.test) return session.isFirst(`test-${sha256(`${finding.path} ${finding.test.name}`)}`);
      return !isOutsidePlan(finding) || session.isFirst(`outside-${tree}`);
    };
    const canAct = own.filter(isNews).length > 0;
    const { stopRetries } = branchState.policy.agents;
    if (canAct && timesSentBack < stopRetries) {
      session.update({ timesSentBack: timesSentBack + 1 });
      const closing = 'If you cannot resolve this, keep the work as it is and tell the person what remains.';
      const opening = own.some(blocks) ? 'The work would not pass the gates.' : 'The work weakens existing tests.';
      return { sendBack: `${opening}\n\n${describe(own, branchState)}\n\n${closing}` };
    }
    session.update({ timesSentBack: 0, settledTree: tree });
    const left = [...own, ...others];
    // Only the person can tell whether these belong to the task, so the agent is not sent back for them.
    const unmentioned = verdict.findings.filter(
      ({ code, path, definitions }) =>
        code === 'scope/unmentioned' && session.isFirst(`unmentioned-${sha256(`${path} ${definitions}`)}`),
    );
    if (left.length === 0) {
      if (unmentioned.length === 0) return {};
      return {
        toPerson: `install-gates: this work changes more than its plan mentions.\n${describe(unmentioned, branchState)}`,
      };
    }
    const tries = canAct && timesSentBack > 0 ? ` The agent was sent back ${count(timesSentBack, 'time')}.` : '';
    const outcome = left.some(blocks) ? 'a push of this work would be blocked' : 'this work weakens existing tests';
    return { toPerson: `install-gates: ${outcome}.${tries}\n${describe([...left, ...unmentioned], branchState)}` };
  });
}

/** Some gates' fixes restore or remove files, so a fix is shown only for codes whose fixes never discard work. */
function describe(findings: readonly Finding[], branchState: BranchState): string {
  const detailRoom = MAX_DETAIL_LENGTH / Math.max(1, findings.filter(({ detail }) => detail).length);
  const fixOf = (finding: Finding) => {
    if (isOutsidePlan(finding)) return approvalHint(branchState);
    if (finding.test) return TEST_ADVICE;
    const isSafe = isEvidence(finding) || (finding.code.startsWith('adr/') && finding.code !== 'adr/removed');
    return isSafe ? finding.fix : 'See: git gates status';
  };
  const shown = findings
    .slice(0, MAX_FINDINGS)
    .map((finding) => ({ ...finding, detail: finding.detail?.slice(-detailRoom), fix: fixOf(finding) }));
  const rest = findings.length - shown.length;
  return formatFindings(shown) + (rest > 0 ? `\n  For ${rest} more: git gates status` : '');
}

interface Start {
  tree: string;
  /** Whether the checks have passed since. */
  hasPassed: boolean | undefined;
}

interface Blocks {
  /** Those that the agent caused and can act on. */
  own: Finding[];
  others: Finding[];
}

/** Runs the checks that have no pass yet, and separates the blocks that the agent caused from the rest. */
async function sortBlocks(repo: Repo, verdict: Verdict, start: Start): Promise<Blocks & { passes: boolean }> {
  const { branchState } = verdict;
  // The test guard's warnings count too: a weakened test is worth a second look even where it does not block.
  const findings = verdict.findings.filter((finding) => blocks(finding) || finding.test);
  const changed = diffTrees(repo, start.tree, branchState.range.tree).map(({ path }) => path);
  const touched = new Set(changed.filter((path) => !isRecordPath(path)));
  const needsRun = touched.size > 0 && findings.some(isEvidence);
  const { own, others }: Blocks = needsRun ? await runChecks(repo, verdict, start) : { own: [], others: [] };
  const passes = touched.size > 0 && own.length + others.length === 0;

  // The verdict has only the stored replay. A new one is stored too, so the push need not repeat it.
  const replayOptions = { config: verdict.config, source: 'run', quiet: true } as const;
  const replayed = passes ? await judgeTestRuns(repo, branchState, replayOptions) : [];
  const isNew = ({ test }: Finding) => test && !findings.some((known) => known.test?.digest === test.digest);

  for (const finding of [...findings.filter((candidate) => !isEvidence(candidate)), ...replayed.filter(isNew)]) {
    const isForAgents = isOutsidePlan(finding)
      ? branchState.approvals.length > 0
      : finding.code.startsWith('adr/') || finding.test;
    if (!isForAgents) others.push(finding);
    else if (touched.has(finding.path ?? '')) own.push(finding);
    else others.push(isOutsidePlan(finding) || finding.test ? inherited(finding) : finding);
  }
  return { own, others, passes };
}

async function runChecks(repo: Repo, { branchState, config }: Verdict, start: Start): Promise<Blocks> {
  const { range } = branchState;
  const request = { ...config, tree: range.tree, commit: range.tip, base: realBase(range), quiet: true };
  const sorted: Blocks = { own: [], others: [] };
  for (const result of (await checkAffected(repo, { ...request, range, isWorkingTree: true, answersAtOnce: true }))
    .results) {
    const findings = resultFindings(result);
    if (result.state !== 'failed' && !hidesOutcome(result)) sorted.others.push(...findings);
    else if (start.hasPassed || (await isWorseThanOn(repo, { ...request, tree: start.tree }, result)))
      sorted.own.push(...findings);
    else sorted.others.push(...findings.map(inherited));
  }
  return sorted;
}

/** Reuses a stored failure too. Otherwise every stop would test the starting files again. */
async function isWorseThanOn(repo: Repo, start: CheckRequest, now: CheckResult): Promise<boolean> {
  const { name, report } = now;
  const stored = openStore(repo, start).read(name);
  if (stored) return stored.exit === 0 || hidesOutcome(now) || failsOtherTests(stored.report, report);
  const before = (await checkTree(repo, { ...start, names: [name] })).find((result) => result.name === name);
  if (hidesOutcome(now)) return before !== undefined && isProven(before);
  return before?.state !== 'failed' || failsOtherTests(before.report, report);
}

/** It exited 0, but did not show that its tests passed. */
const hidesOutcome = (result: CheckResult): boolean =>
  !isProven(result) && ['masked', 'cut-short', 'no-tests'].includes(result.reason.kind);

/** Tests that could not even run at the start may have been broken then. */
function failsOtherTests(before: TestReport | undefined, now: TestReport | undefined): boolean {
  if (!before || !now) return false;
  const ranAll = before.every(({ finished, failures }) => finished && !failures.some(({ kind }) => kind === 'load'));
  const namesIn = (report: TestReport) =>
    report.flatMap(({ failures }) => failures).map(({ file, name }) => `${file} ${name}`);
  const known = new Set(namesIn(before));
  const failsAnother = namesIn(now).some((name) => !known.has(name));
  return ranAll && (failsAnother || totalsOf(now).failed > totalsOf(before).failed);
}

const isEvidence = ({ code }: Finding) => code.startsWith('evidence/');

const inherited = (finding: Finding): Finding => ({
  ...finding,
  message: `${finding.message} (this was so before the agent started)`,
});
