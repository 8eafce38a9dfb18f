import type { Standing } from '../approval/standing.ts';
import { isRecordPath } from '../config/paths.ts';
import { resultFindings } from '../evidence/report.ts';
import { checkTree } from '../evidence/run.ts';
import { readResult, resultKeys } from '../evidence/store.ts';
import { diffTrees } from '../git/diff.ts';
import type { Repo } from '../git/repo.ts';
import { withWorkingTree } from '../git/snapshot.ts';
import { blocks, type Finding } from '../report/finding.ts';
import { formatFindings } from '../report/format.ts';
import { count } from '../report/text.ts';
import { configInForce } from '../verdict/config.ts';
import { judgeWorkingTree } from '../verdict/local.ts';
import { isOutsidePlan } from '../verdict/ways-on.ts';
import { wayToApproval } from './edits.ts';
import type { Reply } from './reply.ts';
import type { Session } from './session.ts';

/** Agents cut a hook's text at 10,000 characters. */
const MOST_FINDINGS = 20;
const MOST_DETAIL = 5000;

interface Blocks {
  /** Those that the agent caused and can act on. */
  own: Finding[];
  others: Finding[];
}

export function onStop(session: Session): Promise<Reply> {
  const { startTree, settledTree, timesSentBack } = session.read();
  return withWorkingTree(session.withStartObjects(), async (repo, tree) => {
    if (tree === settledTree) return {};
    const { standing, findings } = await judgeWorkingTree(repo, { offline: true });
    const start = startTree ?? standing.range.base;
    const { own, others } = await sortBlocks(repo, standing, findings.filter(blocks), start);

    // Only a person can widen the plan, so an agent that has heard once has nothing more to try.
    const canAct = !own.every(isOutsidePlan) || (own.length > 0 && session.isFirst(`outside-${tree}`));
    const { stopRetries } = standing.policy.agents;
    if (canAct && timesSentBack < stopRetries) {
      session.update({ timesSentBack: timesSentBack + 1 });
      const closing = 'If you cannot resolve this, keep the work as it is and tell the person what remains.';
      return { sendBack: `The work would not pass the gates.\n\n${describe(own, standing)}\n\n${closing}` };
    }
    session.update({ timesSentBack: 0, settledTree: tree });
    const left = [...own, ...others];
    if (left.length === 0) return {};
    const tries = canAct && timesSentBack > 0 ? ` The agent was sent back ${count(timesSentBack, 'time')}.` : '';
    return { toPerson: `install-gates: a push of this work would be blocked.${tries}\n${describe(left, standing)}` };
  });
}

async function sortBlocks(repo: Repo, standing: Standing, findings: Finding[], start: string): Promise<Blocks> {
  const changed = diffTrees(repo, start, standing.range.tree).filter(({ path }) => !isRecordPath(path));
  const touched = new Set(changed.map(({ path }) => path));
  const isEvidence = ({ code }: Finding) => code.startsWith('evidence/');
  const needsRun = touched.size > 0 && findings.some(isEvidence);
  const sorted = needsRun ? await runChecks(repo, standing, start) : { own: [], others: [] };
  for (const finding of findings.filter((candidate) => !isEvidence(candidate))) {
    const isJudged = isOutsidePlan(finding) ? standing.approvals.length > 0 : finding.code.startsWith('adr/');
    if (!isJudged) sorted.others.push(finding);
    else if (touched.has(finding.path ?? '') || finding.code === 'adr/index') sorted.own.push(finding);
    else sorted.others.push(inherited(finding));
  }
  return sorted;
}

async function runChecks(repo: Repo, standing: Standing, start: string): Promise<Blocks> {
  const { checks, isolate } = configInForce(repo, standing);
  const { tree, tip } = standing.range;
  const failedAtStart = async (name: string) => {
    const check = checks[name];
    if (!check) return false;
    const stored = readResult(repo, resultKeys(repo, start, isolate)(check));
    if (stored) return stored.exit !== 0;
    const [result] = await checkTree(repo, {
      checks: { [name]: check },
      isolate,
      tree: start,
      commit: tip,
      quiet: true,
    });
    return result?.state === 'failed';
  };
  const sorted: Blocks = { own: [], others: [] };
  for (const result of await checkTree(repo, { checks, isolate, tree, commit: tip, quiet: true })) {
    const findings = resultFindings(result);
    if (result.state !== 'failed') sorted.others.push(...findings);
    else if (await failedAtStart(result.name)) sorted.others.push(...findings.map(inherited));
    else sorted.own.push(...findings);
  }
  return sorted;
}

const inherited = (finding: Finding): Finding => ({
  ...finding,
  message: `${finding.message} (already so before the agent started)`,
});

/** Other gates' fixes may offer to restore or stash files. Here no fix ever discards work. */
function describe(findings: readonly Finding[], standing: Standing): string {
  const detailRoom = MOST_DETAIL / Math.max(1, findings.filter(({ detail }) => detail).length);
  const fixOf = (finding: Finding) => {
    if (isOutsidePlan(finding)) return wayToApproval(standing);
    return /\bgit\b.* (restore|stash|reset|checkout|clean|rm) /.test(finding.fix ?? '')
      ? 'See: git gates status'
      : finding.fix;
  };
  const shown = findings
    .slice(0, MOST_FINDINGS)
    .map((finding) => ({ ...finding, detail: finding.detail?.slice(-detailRoom), fix: fixOf(finding) }));
  const rest = findings.length - shown.length;
  return formatFindings(shown) + (rest > 0 ? `\n  For ${rest} more: git gates status` : '');
}
