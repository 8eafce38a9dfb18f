// The rule for evidence trailers: do a commit's trailers claim that a check passed on its tree?

import type { CodeWith, Finding } from '../findings/finding.ts';
import { type EvidenceState, evidenceState, namesCommand, parseEvidence } from '../records/trailers.ts';

/** One trailer, read against the tree of its commit. */
interface Claim {
  check?: string;
  exit?: number;
  state: EvidenceState;
  cmd?: string;
}

/** `other-command` is a pass under the check's name, but of a command that the config does not have. */
type ClaimResult = EvidenceState | 'missing' | 'other-command';

export function claimResult(claims: readonly Claim[], name: string, command: string): ClaimResult {
  const named = claims.filter(({ check }) => check === name);
  if (named.length === 0) return 'missing';
  if (named.some(({ state }) => state === 'malformed')) return 'malformed';
  if (named.some(({ state }) => state === 'failed')) return 'failed';
  const passes = named.filter(({ state }) => state === 'passed');
  if (passes.length === 0) return 'stale';
  return passes.some((claim) => namesCommand(claim, command)) ? 'passed' : 'other-command';
}

/** Judges the tip's `Gate-Evidence` values for one check. No finding means that they claim a pass on this tree. */
export function judgeClaims(values: readonly string[], tree: string, name: string, command: string): Finding[] {
  const claims = values.map((value): Claim => {
    const evidence = parseEvidence(value);
    return { check: value.split(/\s/, 1)[0], ...evidence, state: evidenceState(evidence, tree) };
  });
  const block = (
    code: CodeWith<'block'>,
    message: string,
    fix = 'Run the checks and write fresh trailers: git gates stamp',
  ): Finding[] => [{ code, severity: 'block', message, fix }];

  switch (claimResult(claims, name, command)) {
    case 'passed':
      return [];
    case 'missing':
      return block('evidence/missing', `the tip has no trailer for ${name}`);
    case 'malformed':
      return block('evidence/missing', `the tip's trailer for ${name} is malformed`);
    case 'other-command':
      return block('evidence/missing', `the tip's trailer for ${name} is not for the policy's command: ${command}`);
    case 'stale':
      return block('evidence/stale', `the tip's trailer for ${name} belongs to another tree`);
    case 'failed': {
      const exit = claims.find(({ check, state }) => check === name && state === 'failed')?.exit;
      const fix = 'Fix the failure and commit. To run it again on the same content: git gates stamp';
      return block('evidence/failed', `the tip's trailer says that ${name} failed with exit ${exit}`, fix);
    }
  }
}
