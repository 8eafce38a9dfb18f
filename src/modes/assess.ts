// Works out a change's risk mode from its size, its files and its plans, and lets an approver raise or lower it.
import { basename } from 'node:path/posix';
import type { PlanFile } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import { compileGlobs } from '../config/glob.ts';
import { isExact, PathIndex } from '../config/path-index.ts';
import { LOCK_FILES } from '../config/paths.ts';
import { type Config, MODES, type Mode } from '../config/schema.ts';
import { isInstallerFile } from '../gates/protected.ts';
import { GatesError } from '../lib/error.ts';
import { count, listSome } from '../lib/text.ts';
import type { PlanRecord } from '../records/record.ts';
import { isAtLeast, modesMatter, needsPlan } from './needs.ts';

const FEWEST_FILES: Record<Mode, number> = { 'ultra-light': 0, light: 2, standard: 3, 'high-risk': 6, critical: 16 };

/** An approval, or a plan that awaits one. */
export type Planned = Pick<PlanRecord, 'plan' | 'entries'> & Partial<Pick<PlanRecord, 'lowered' | 'by' | 'how'>>;

export interface Reason {
  source: 'files' | 'risk' | 'plan';
  mode: Mode;
  text: string;
}

interface Assessment {
  mode: Mode;
  /** The files that were counted. */
  paths: readonly string[];
  /** Highest first. */
  reasons: Reason[];
  /** The last time that an approver lowered the mode. That ends once the change has files, `grownBy`, that they did not see. */
  lowered?: { from: Mode; to: Mode; by?: string; reason: string; grownBy: string[] };
}

type ModeFacts = Pick<BranchState, 'policy' | 'adopting' | 'changes' | 'rejections'> & {
  approvals: readonly Planned[];
};

/** Whether the change is small enough to go without a plan. Once a person has rejected a plan, no change is. */
export function isPlanOptional(facts: ModeFacts): boolean {
  const { policy, rejections } = facts;
  return modesMatter(policy) && rejections.length === 0 && !needsPlan(modeOfChanges(facts).mode, policy);
}

/** The mode of the files that have changed. */
export function modeOfChanges(branchState: ModeFacts): Assessment {
  return assess(changedPaths(branchState), branchState.approvals, branchState.policy.modes.risk);
}

/** The mode that the work will have once the plans are carried out. A folder or pattern is at least one file. */
export function expectedMode(branchState: BranchState, plans: readonly Planned[] = branchState.approvals): Assessment {
  const changed = changedPaths(branchState);
  const entries = plans.flatMap((plan) => plan.entries);
  const index = new PathIndex(entries);
  const begun = new Set(changed.flatMap((path) => index.around(path)));
  const planned = entries.filter((entry) => !begun.has(entry)).map(({ path }) => path.replace(/\/$/, '/*'));
  return assess([...new Set([...changed, ...planned])], plans, branchState.policy.modes.risk);
}

/** The mode of the changes; until a file has changed, the one that the approved plans lead to. */
export function modeSoFar(branchState: BranchState): Assessment & { hasBegun: boolean } {
  const hasBegun = changedPaths(branchState).length > 0;
  return { ...(hasBegun ? modeOfChanges(branchState) : expectedMode(branchState)), hasBegun };
}

function changedPaths({ changes, adopting }: ModeFacts): string[] {
  return changes.map(({ path }) => path.normalize('NFC')).filter((path) => !(adopting && isInstallerFile(path)));
}

export function assess(paths: readonly string[], plans: readonly Planned[], risk: Config['modes']['risk']): Assessment {
  const bySize = MODES.findLast((mode) => paths.length >= FEWEST_FILES[mode]) ?? 'ultra-light';
  const byRisk = MODES.flatMap((mode): Reason[] => {
    const risky = paths.filter(compileGlobs(risk[mode] ?? []));
    return risky.length > 0 ? [{ source: 'risk', mode, text: `modes.risk names ${listSome(risky)}` }] : [];
  });
  const byFiles: Reason = { source: 'files', mode: bySize, text: count(paths.length, 'file') };
  const reasons = [byFiles, ...byRisk, ...plans.flatMap(declaredBy)].sort(
    (a, b) => MODES.indexOf(b.mode) - MODES.indexOf(a.mode),
  );
  const unlowered = highest(reasons);

  // An agent's lowering does not count, or it could lower the mode until no person is needed.
  const lowering = plans.findLast(({ lowered, how }) => lowered && how !== 'agent');
  if (!lowering?.lowered) return { mode: unlowered, paths, reasons };
  const { from, to, reason, files } = lowering.lowered;
  const seen = new Set([...lowering.entries.filter(isExact).map(({ path }) => path.normalize('NFC')), ...files]);
  const grownBy = paths.filter((path) => !seen.has(path) && !LOCK_FILES.has(basename(path)));
  const ceiling = highest([{ mode: to }, ...plans.slice(plans.indexOf(lowering) + 1).flatMap(declaredBy)]);
  const mode = grownBy.length === 0 && isAtLeast(unlowered, ceiling) ? ceiling : unlowered;
  return { mode, paths, reasons, lowered: { from, to, by: lowering.by, reason, grownBy } };
}

function declaredBy({ plan: { mode, title } }: Planned): Reason[] {
  return mode ? [{ source: 'plan', mode, text: `the plan "${title}" says so` }] : [];
}

function highest(reasons: readonly { mode: Mode }[]): Mode {
  return MODES.findLast((mode) => reasons.some((reason) => reason.mode === mode)) ?? 'ultra-light';
}

/** Why the change has its mode, in a few words. */
export function whyMode({ mode, reasons, lowered }: Assessment): string {
  const [top] = reasons;
  if (lowered && top?.mode !== mode) return `lowered from ${top?.mode}: ${lowered.reason}`;
  const expiry = lowered?.grownBy.length
    ? `; the lowering to ${lowered.to} ended, as the change has grown by ${listSome(lowered.grownBy)}`
    : '';
  return `${top?.text}${expiry}`;
}

const MODE_LIST = `The modes are ${MODES.join(', ')}.`;

export function modeNamed(typed: string): Mode {
  const mode = MODES.find((name) => name === typed.trim().toLowerCase());
  if (mode) return mode;
  throw new GatesError(`"${typed}" is no risk mode`, MODE_LIST);
}

/** A misspelt `Mode: critical` must not pass for no mode at all. */
export function refuseUnknownMode({ name, plan: { unknownMode } }: PlanFile): void {
  if (!unknownMode) return;
  throw new GatesError(
    `${name}:${unknownMode.line}: "${unknownMode.text}" names no risk mode`,
    `${MODE_LIST} Correct the line, or take it out.`,
  );
}

/** The plan with the mode that its approver chose. `others` are the approvals that stay in force beside it. */
export function withChosenMode<Plan extends Planned>(
  branchState: BranchState,
  others: readonly Planned[],
  plan: Plan,
  { mode, reason }: { mode: Mode; reason?: string },
): Plan {
  const unlowered = others.map((other) => ({ ...other, lowered: undefined }));
  const expected = expectedMode(branchState, [...unlowered, plan]);
  const is = `This change is ${expected.mode} (${whyMode(expected)})`;
  if (isAtLeast(mode, expected.mode)) {
    if (reason === undefined) return { ...plan, plan: { ...plan.plan, mode } };
    throw new GatesError(
      `${is}, so ${mode} would not lower it`,
      'A lowering covers the files that are listed or committed by now. To raise the mode, leave out --reason.',
    );
  }
  if (reason === undefined) {
    throw new GatesError(`${is}, and lowering that needs a reason`, `Run it again with: --mode ${mode} --reason TEXT`);
  }
  const listed = new Set(plan.entries.filter(isExact).map(({ path }) => path));
  const files = expected.paths.filter((path) => !listed.has(path));
  return { ...plan, lowered: { from: expected.mode, to: mode, reason, files } };
}
