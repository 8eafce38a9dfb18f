// Formats findings for a terminal.

import type { FindingCode, FindingDetails, Severity } from '../findings/finding.ts';
import { printable, printableLines } from '../lib/text.ts';
import { padded, widthOf } from '../lib/width.ts';
import { colour, marks } from './terminal.ts';

/** What will block a push is shown as a warning where it stops nothing yet, as at a commit. */
export type ShownFinding = FindingDetails & { code: FindingCode; severity: Severity };

const SEVERITY_ORDER: Severity[] = ['block', 'warn', 'note'];
const WIDEST_PADDING = 48;
const SCREENFUL = 20;

export function placeOf({ path, line }: FindingDetails): string {
  return path === undefined ? '' : `${path}${line === undefined ? '' : `:${line}`}`;
}

export function bySeverity<Row extends ShownFinding>(findings: readonly Row[]): Row[] {
  return SEVERITY_ORDER.flatMap((severity) => findings.filter((finding) => finding.severity === severity));
}

/**
 * One row a finding, blocks first, then each distinct fix once.
 * With `listCommand`, a long list is cut to a screenful, and that command is offered for the rest.
 */
export function formatFindings(findings: readonly ShownFinding[], listCommand?: string): string {
  const sorted = bySeverity(listCommand ? screenfulOf(findings) : findings);
  const placeWidth = widest(sorted.map(placeOf));
  const messageWidth = widest(sorted.filter(placeOf).map(({ message }) => message));
  const rows = sorted.map((finding) => {
    const message = printable(finding.message);
    const place = printable(placeOf(finding));
    const cells = place ? `${padded(place, placeWidth)}  ${padded(message, messageWidth)}` : message;
    const row = `  ${marks[finding.severity]} ${cells}  ${colour.dim(finding.code)}`;
    return finding.detail ? `${row}\n${printableLines(finding.detail, '      ')}` : row;
  });
  if (sorted.length < findings.length) rows.push(`  … and ${findings.length - sorted.length} more: ${listCommand}`);
  const fixes = [...new Set(sorted.flatMap(({ fix }) => fix ?? []))].map((fix) => printableLines(fix, '  '));
  return [rows.join('\n'), fixes.join('\n')].filter(Boolean).join('\n\n');
}

/** Every code gets a share of the rows, so that thousands of one kind do not hide the only one of another. */
function screenfulOf(findings: readonly ShownFinding[]): readonly ShownFinding[] {
  if (findings.length <= SCREENFUL) return findings;
  const rowsPerCode = Math.ceil(SCREENFUL / new Set(findings.map(({ code }) => code)).size);
  const seen = new Map<string, number>();
  return bySeverity(findings).filter(({ code }) => {
    const position = (seen.get(code) ?? 0) + 1;
    seen.set(code, position);
    return position <= rowsPerCode;
  });
}

function widest(cells: readonly string[]): number {
  return cells
    .map((cell) => widthOf(printable(cell)))
    .reduce((most, width) => (width > WIDEST_PADDING ? most : Math.max(most, width)), 0);
}
