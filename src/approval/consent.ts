// Asks a person to confirm a decision, and says how they gave it.

import { GatesError } from '../lib/error.ts';
import { confirm, hasTerminal } from '../output/ask.ts';
import { agentVariable } from '../records/person.ts';
import type { ApprovalRecord } from '../records/record.ts';

/** How a decision was given; undefined where the person said no. */
export async function confirmDecision(
  question: string,
  yes: boolean | undefined,
): Promise<ApprovalRecord['how'] | undefined> {
  if (!yes && !hasTerminal()) {
    throw new GatesError(
      'There is no terminal to ask on, so nothing was recorded',
      'Run this in a terminal, or add --yes',
    );
  }
  if (!yes && !(await confirm(question))) return undefined;
  if (agentVariable()) return 'agent';
  return yes ? 'yes' : 'terminal';
}
