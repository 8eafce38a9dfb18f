// What the user is told about runs in the background.
import { formatFindings } from '../../output/findings.ts';
import { marks } from '../../output/terminal.ts';
import { resultFindings } from '../format.ts';
import type { Outcome } from './outcomes.ts';

/** Agents cut a hook's text at 10,000 characters. */
const MAX_DETAIL_LENGTH = 5000;

/** `slow` are those for which the commit did not wait at all, because of their last run. */
export function backgroundLine(names: readonly string[], slow: readonly string[] = []): string {
  const verb = names.length > 1 ? 'go' : 'goes';
  const why = slow.length > 0 ? ` (last time, ${slow.join(', ')} took longer than a commit waits)` : '';
  return `${marks.note} ${names.join(', ')} ${verb} on in the background${why}, and a push will wait for the result`;
}

/** Undefined if there are none. */
export function backgroundFailures(failures: readonly Outcome[]): string | undefined {
  if (failures.length === 0) return undefined;
  const names = failures.map(({ result }) => result.name).join(', ');
  const findings = failures.flatMap(({ result }) => resultFindings(result));
  const room = Math.floor(MAX_DETAIL_LENGTH / findings.length);
  const warnings = findings.map((each) => ({ ...each, severity: 'warn' as const, detail: each.detail?.slice(-room) }));
  const heading = `${marks.warn} ${names} failed in the background, on the files as they were when it started`;
  return `${heading}\n\n${formatFindings(warnings, 'git gates check')}`;
}
