// The rules about waivers: which ones still apply, and what they excuse.
import { blocks, type Finding } from '../findings/finding.ts';
import { recordPath, type Waiver } from '../records/record.ts';

/** What `gates waive` takes: a whole gate, or one requirement of a risk mode. */
export const WAIVABLE = [
  ...['scope', 'history', 'adr', 'evidence'],
  ...['design', 'handoff', 'tdd', 'branch', 'review', 'rollback'].map((need) => `mode/${need}`),
];

/**
 * A waiver of one check has the gate `evidence:NAME`. No finding's code matches that, so a version that does not know
 * the form waives nothing because of it.
 */
const CHECK_PREFIX = 'evidence:';
export const gateForCheck = (name: string): string => CHECK_PREFIX + name;
export const checkOfGate = (gate: string): string | undefined =>
  gate.startsWith(CHECK_PREFIX) ? gate.slice(CHECK_PREFIX.length) : undefined;

/** The waivers that were given for exactly the net diff that has this digest. */
export function waiversFor(waivers: readonly Waiver[], digest: string): Waiver[] {
  return waivers.filter(({ gate, content }) => (WAIVABLE.includes(gate) || checkOfGate(gate)) && content === digest);
}

/** A gate is a finding's whole code, or the part before its slash. */
export const belongsToGate = (code: string, gate: string): boolean => code === gate || code.startsWith(`${gate}/`);

/** Turns each waived block into a warning that still names it. */
export function applyWaivers(waivers: readonly Waiver[], findings: readonly Finding[]): Finding[] {
  return findings.map((finding) => {
    const { code, path, line } = finding;
    const waiver = waivers.find(({ gate }) => belongsToGate(code, gate));
    const isWaivable = blocks(finding) && code !== 'scope/protected' && !finding.declined;
    return waiver && isWaivable ? { ...waived(waiver, code), path, line } : finding;
  });
}

/** Waived checks are not run: a suite that hangs or cannot run here is the usual reason. */
export function waivedEvidence(waivers: readonly Waiver[]): Finding[] | undefined {
  const waiver = waivers.find(({ gate }) => gate === 'evidence');
  return waiver && [waived(waiver, 'evidence')];
}

/** The checks that are waived one by one, each with the warning that says so. */
export function waivedChecks(waivers: readonly Waiver[]): Map<string, Finding> {
  return new Map(
    waivers.flatMap(({ gate, by, reason }): [string, Finding][] => {
      const name = checkOfGate(gate);
      const message = `the check ${name} waived by ${by}: ${reason}`;
      return name ? [[name, { code: 'waived', severity: 'warn', message, waived: 'evidence/failed' }]] : [];
    }),
  );
}

export function staleWaiverNotes(waivers: readonly Waiver[], fresh: readonly Waiver[]): Finding[] {
  return waivers
    .filter((waiver) => !fresh.some(({ gate }) => gate === waiver.gate))
    .map(({ id, gate }) => ({
      code: 'approval/stale-waiver',
      severity: 'note',
      path: recordPath(id),
      message: `the waiver of ${gate} no longer applies: the content has changed since`,
    }));
}

function waived({ by, reason }: Waiver, what: NonNullable<Finding['waived']>): Finding {
  return { code: 'waived', severity: 'warn', message: `${what} waived by ${by}: ${reason}`, waived: what };
}
