// Formats a risk mode and what it requires, for `git gates mode` and for the person who approves a plan.

import type { PlanFile } from '../branch/plan-file.ts';
import type { BranchState } from '../branch/state.ts';
import type { Config, Mode } from '../config/schema.ts';
import { openRepo } from '../git/repo.ts';
import { printable } from '../lib/text.ts';
import { marks } from '../output/terminal.ts';
import type { PlanRecord } from '../records/record.ts';
import { expectedMode, type Planned, whyMode } from './assess.ts';
import { designFileOf, designOf, headingsOf, missingItems } from './design.ts';
import { isAtLeast, NEEDS, needsOf, needsPlan } from './needs.ts';

export const modeLine = (label: string, text: string): string => `${`${label}:`.padEnd(9)}${printable(text)}`;

/** The gates that a mode has under this policy: the code and description of each. */
export function gatesOf(mode: Mode, policy: Config): { gate: string; text: string }[] {
  return [
    { gate: 'evidence', text: 'passing evidence' },
    ...(needsPlan(mode, policy) ? [{ gate: 'scope', text: 'an approved plan' }] : []),
    ...needsOf(mode).map((need) => ({ gate: `mode/${need}`, text: NEEDS[need].text })),
  ];
}

export function formatNeeds(mode: Mode, policy: Config): string {
  const needs = modeLine(
    'Needs',
    gatesOf(mode, policy)
      .map(({ text }) => text)
      .join(', '),
  );
  const isAdvice = !policy.modes.enforce && needsOf(mode).length > 0;
  return isAdvice ? `${needs}\n${marks.note} modes.enforce is off, so only the evidence and the plan are gated` : needs;
}

/** What the approver should know of the mode. `others` stay in force beside the plan, and `replaced` does not. */
export function formatExpectedMode(
  branchState: BranchState,
  others: Planned[],
  plan: Planned & { source?: PlanFile },
  replaced?: PlanRecord,
): string {
  const assessment = expectedMode(branchState, [...others, plan]);
  const { mode } = assessment;
  const missing = branchState.policy.modes.enforce ? missingItems(mode, designOf([...others, plan])) : [];
  const declared = replaced?.plan.mode;
  const warnings = [
    missing.length > 0 && `A push will be blocked, as these sections are not written: ${headingsOf(missing)}`,
    missing.length > 0 && plan.source && missingDesignFile(plan.source),
    declared && !plan.lowered && !isAtLeast(mode, declared) && `The plan that this replaces said ${declared}`,
    replaced?.lowered && !plan.lowered && `The lowering to ${replaced.lowered.to} ends; --mode and --reason renew it`,
  ];
  return [
    modeLine('Mode', `${mode} (${whyMode(assessment)})`),
    formatNeeds(mode, branchState.policy),
    ...warnings.flatMap((warning) => (warning ? `${marks.warn} ${warning}` : [])),
  ].join('\n');
}

/** Why a plan may lack sections that its author has written. */
export function missingDesignFile(source: PlanFile): string | undefined {
  const named = designFileOf(openRepo(), source);
  return named && !named.file ? `The design file ${printable(named.path)} is not in this repository` : undefined;
}
