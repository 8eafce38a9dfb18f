import { evidenceState, parseEvidence } from '../evidence/trailers.ts';
import { readMessage } from './message.ts';
import type { AuditedEvidence } from './report.ts';

/** What a commit says about itself. */
export interface Claims {
  subject: string;
  evidence: readonly AuditedEvidence[];
  plans: readonly string[];
  /** The evidence about this very tree that a squash left in the message's body. */
  squashedEvidence: readonly AuditedEvidence[] | undefined;
}

const LONGEST_QUOTE = 200;

export function claimsOf(message: string, tree: string): Claims {
  const { subject, evidence, plans, quotedEvidence } = readMessage(message);
  const read = (value: string) => evidenceOf(value, tree);
  return {
    subject,
    evidence: evidence.map(read),
    plans: plans.length > 1 ? [...new Set(plans)] : plans,
    squashedEvidence: quotedEvidence.length > 0 ? quotedEvidence.map(read).filter(isFresh) : undefined,
  };
}

const isFresh = ({ state }: AuditedEvidence) => state === 'passed' || state === 'failed';

function evidenceOf(value: string, tree: string): AuditedEvidence {
  const claim = parseEvidence(value);
  if (!claim) return { state: 'malformed', text: value.slice(0, LONGEST_QUOTE) };
  const { check, exit, ms, how, cmd } = claim;
  return { check, exit, state: evidenceState(claim, tree), ms, how, cmd };
}
