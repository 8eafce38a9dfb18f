import type { Finding } from '../report/finding.ts';
import type { Field } from './field.ts';
import { splitRows } from './outline.ts';
import type { AdrRecord } from './record.ts';

/** A finding, with what makes it the same one before and after a change. */
export interface Problem extends Finding {
  identity: string;
}

type Facts = Pick<Finding, 'code' | 'message' | 'fix'> & Partial<Pick<Finding, 'severity'>>;

const LONGEST_QUOTE = 160;
const rowsByRecord = new WeakMap<AdrRecord, string[]>();

export const clip = (text: string, most = 60): string =>
  text.length > most ? `${[...text.slice(0, most + 1)].slice(0, -1).join('')}…` : text;

/** Shows the field's line and a valid example of it. */
export function problemAt(
  record: AdrRecord,
  field: Field | undefined,
  identity: string,
  facts: Facts,
  example?: string,
): Problem {
  const rows = rowsByRecord.get(record) ?? splitRows(record.text);
  rowsByRecord.set(record, rows);
  const found = field && `found:  ${clip(rows[field.row]?.trim() ?? '', LONGEST_QUOTE)}`;
  const detail = [found, example && `valid:  ${example}`].filter(Boolean).join('\n');
  return {
    severity: 'block',
    ...facts,
    path: record.path,
    ...(field && { line: field.row + 1 }),
    ...(detail && { detail }),
    identity: `${facts.code}\0${identity}`,
  };
}

/** The field's own line with another value. */
export function exampleFor(record: AdrRecord, field: Field, value: string): string {
  if (field.form === 'section') return value;
  if (field.form !== 'line' && field.form !== 'front-matter')
    return `| ${field.form === 'row' ? `${field.label} | ` : ''}${value} |`;
  return `${field.form === 'line' && record.text.includes(`- ${field.label}`) ? '- ' : ''}${field.label}: ${value}`;
}

export const asFinding = ({ identity: _, ...finding }: Problem): Finding => finding;
