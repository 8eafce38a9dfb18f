// The start hook: tells a new session which ADRs are in force and which files are approved.
import { readWorkingIndex } from '../adr/snapshot.ts';
import { recentlyChanged, shortSummaryText, summaryText } from '../adr/summary.ts';
import { type BranchState, headState } from '../branch/state.ts';
import { requireWorkingConfig } from '../config/read.ts';
import { Grants } from '../gates/grants.ts';
import type { Repo } from '../git/repo.ts';
import { hookWarnings } from '../install/wiring/probe.ts';
import { clipBytes, fits } from '../lib/bytes.ts';
import { GatesError } from '../lib/error.ts';
import { count, listSome, printable } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { entryLabel, type PlanRecord } from '../records/record.ts';
import { declinedPaths, rejectedPlans, taskTitles } from '../records/task.ts';
import type { HookInput, Reply } from '../vendors/vendor.ts';
import type { Session } from './session.ts';

const SCOPE_BYTES = 400;
const REMINDER_BYTES = 300;
const TITLE_BYTES = 40;
const PUSH_ADVICE =
  'Your shell runs no git hook. After committing, add the evidence with `git gates stamp`, and run `git push` as a command of its own.';

export async function onStart(session: Session, input: HookInput): Promise<Reply> {
  await session.begin();
  if (input.agentId) {
    // A sub-agent that only reads then stops without a word.
    session.update({ settledTree: session.read().startTree });
    return { toAgent: briefing(session.repo, true), isForSubagent: true };
  }
  const warnings = hookWarnings(session.repo);
  const toPerson = warnings.length > 0 ? `install-gates:\n${formatFindings(warnings)}` : undefined;
  const parts = [briefing(session.repo, input.isResumed), input.turnsGitHooksOff && PUSH_ADVICE, toPerson];
  return { toAgent: parts.filter(Boolean).join('\n'), toPerson };
}

function briefing(repo: Repo, isResumed = false): string {
  const config = requireWorkingConfig(repo);
  const index = readWorkingIndex(repo, config.adr.dirs);
  // A resumed session has seen the whole summary once, and gets a short reminder.
  const summarise = () => (isResumed ? shortSummaryText(index) : summaryText(index, recentlyChanged(repo, index)));
  const adrs = index.records.length > 0 ? `${summarise()}\n` : '';
  const room = isResumed ? REMINDER_BYTES - Buffer.byteLength(adrs) : SCOPE_BYTES;
  return adrs + clipBytes(scopeText(repo, config.scope.plans, room), room);
}

function scopeText(repo: Repo, plansFolder: string, maxBytes: number): string {
  try {
    const state = headState(repo, { offline: true });
    const declined = declinedText(state, maxBytes / 2);
    if (state.approvals.length > 0)
      return declined + approvedText(state.approvals, maxBytes - Buffer.byteLength(declined));
    return `${declined}No plan is approved here. Plans go in ${plansFolder}/; a person runs: git gates approve`;
  } catch (error) {
    if (error instanceof GatesError) return 'The approved scope is not known. For the cause: git gates status';
    throw error;
  }
}

/** The latest reason for declining a plan, or a file that the branch still changes. */
function declinedText(state: BranchState, maxBytes: number): string {
  const [declined, grants] = [declinedPaths(state.rejections), new Grants(state.approvals)];
  const paths = state.changes
    .map(({ path }) => path.normalize('NFC'))
    .filter((path) => declined.has(path) && grants.exactly(path).length === 0);
  const open = new Set([...rejectedPlans(state), ...paths.map((path) => declined.get(path))]);
  const record = state.rejections.findLast((rejection) => open.has(rejection));
  if (!record) return '';
  const [first, ...others] = paths.filter((path) => declined.get(path) === record);
  const files = others.length > 0 ? `${first} and ${count(others.length, 'more file')}` : first;
  const text = `A person declined ${files ?? record.plan.file ?? 'the plan'}: ${record.reason}`;
  return `${clipBytes(printable(text), Math.floor(maxBytes))}\n`;
}

/** As many whole entries as fit: half a path would name another file. */
function approvedText(approvals: readonly PlanRecord[], maxBytes: number): string {
  const titles = clipBytes(taskTitles(approvals), TITLE_BYTES);
  const entries = approvals
    .flatMap((approval) => approval.entries)
    .map((entry) => printable(entry.kind === 'any' ? entryLabel(entry) : `${entry.kind} ${entryLabel(entry)}`));
  const render = (shown: number) => {
    const rest = entries.length - shown;
    if (shown === 0) return `Approved scope: ${count(rest, 'entry', 'entries')}. See: git gates status`;
    const more = rest > 0 ? '. See: git gates status' : '';
    return `Approved scope ("${titles}"): ${listSome(entries, shown)}${more}`;
  };
  let shown = Math.min(entries.length, maxBytes);
  while (shown > 0 && !fits(render(shown), maxBytes)) shown--;
  return render(shown);
}
