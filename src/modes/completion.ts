// The checklist that `status` shows: which conditions of the mode are met, and the phase that the work is in.
import type { BranchState } from '../branch/state.ts';
import type { Config, Mode } from '../config/schema.ts';
import { blocks, type Finding, type FindingCode } from '../findings/finding.ts';
import { belongsToGate } from '../gates/waivers.ts';
import type { Design } from '../records/record.ts';
import { modeSoFar } from './assess.ts';
import { hasNeed, needsPlan } from './needs.ts';
import { judgeApprovers, judgeDesign } from './rules.ts';

export type Phase = 'context' | 'requirements' | 'design' | 'build' | 'verify and hand off';
export type ConditionState = 'met' | 'open' | 'waived' | 'not needed';
export type Conditions = Record<'design' | 'test-first' | 'review' | 'evidence' | 'human approval', ConditionState>;

type Gate = FindingCode | 'scope' | 'approval' | 'evidence';

export interface Completion {
  mode: Mode;
  phase: Phase;
  conditions: Conditions;
}

export interface Progress {
  branchState: BranchState;
  config: Config;
  /** The verdict's findings, after waivers. */
  findings: readonly Finding[];
  isDirty: boolean;
  /** The design and mode of a plan that awaits approval. */
  draft: { design: Design; mode: Mode } | undefined;
}

/** Until a file has changed, the conditions are those of the mode that the plans lead to. */
export function completionOf(progress: Progress): Completion {
  const { branchState, config } = progress;
  const { approvals, policy } = branchState;
  const { hasBegun, ...soFar } = modeSoFar(branchState);
  const { mode } = hasBegun ? soFar : (progress.draft ?? soFar);
  const byPerson = approvals.some(({ how }) => how !== 'agent');
  const awaitsPlan = !hasBegun && approvals.length === 0 && needsPlan(mode, policy);
  const findings = hasBegun ? progress.findings : [...judgeApprovers(mode, approvals), ...judgeDesign(mode, approvals)];

  const stateOf = (gates: readonly Gate[], isNeeded: boolean, canBeMet: boolean): ConditionState => {
    const isOurs = (code: string | undefined) => code !== undefined && gates.some((gate) => belongsToGate(code, gate));
    if (findings.some((finding) => blocks(finding) && isOurs(finding.code))) return 'open';
    if (findings.some(({ waived }) => isOurs(waived))) return 'waived';
    if (!isNeeded) return 'not needed';
    return canBeMet ? 'met' : 'open';
  };
  const conditions = {
    design: stateOf(['mode/design', 'mode/rollback'], hasNeed(mode, 'design'), true),
    'test-first': stateOf(['mode/tdd'], hasNeed(mode, 'tdd'), hasBegun),
    review: stateOf(['mode/review'], hasNeed(mode, 'review'), hasBegun),
    evidence: stateOf(['evidence'], Object.keys(config.checks).length > 0, hasBegun),
    'human approval': stateOf(['scope', 'approval', 'mode/approval'], byPerson || awaitsPlan, byPerson),
  };
  return { mode, phase: phaseOf(progress, conditions, hasBegun), conditions };
}

function phaseOf({ branchState, draft, isDirty }: Progress, conditions: Conditions, hasBegun: boolean): Phase {
  const isOpen = (name: keyof Conditions) => conditions[name] === 'open';
  if (branchState.approvals.length === 0 && (!hasBegun || isOpen('human approval'))) {
    if (!draft && !hasBegun) return 'context';
    return draft?.design.goal ? 'design' : 'requirements';
  }
  if (isOpen('design') || isOpen('human approval')) return 'design';
  return !hasBegun || isDirty || isOpen('evidence') || isOpen('test-first') ? 'build' : 'verify and hand off';
}
