import { MODES } from '../config/schema.ts';
import { MEGABYTE } from '../shell/files.ts';
import { parseDocument } from './markdown.ts';
import type { EntryKind, Plan } from './plan.ts';

export const MAX_PLAN_BYTES = 5 * MEGABYTE;

const KINDS: Record<string, EntryKind> = {
  add: 'add',
  modify: 'modify',
  delete: 'delete',
  新規: 'add',
  変更: 'modify',
  削除: 'delete',
};

export function readPlan(text: string, _context: { root: string; files: () => readonly string[] }): Plan {
  const plan: Plan = { title: undefined, hasList: false, entries: [], forbidden: [], unread: [], mode: undefined };
  let heading = '';
  for (const { type, text: source, line } of parseDocument(text).blocks) {
    plan.mode ??= MODES.find((mode) => source.toLowerCase() === `mode: ${mode}`);
    if (type === 'heading') {
      plan.title ??= source;
      heading = source.toLowerCase();
    }
    const inList = heading === 'files to change' || heading === '変更するファイル';
    plan.hasList ||= inList;
    if (type !== 'item') continue;
    const [head = '', reason] = source.split(' — ');
    const [, verb = '', written = ''] = /^(?:([^:：]+)[:：])?(.*)/.exec(head) ?? [];
    const path = written.trim().replaceAll('`', '');
    const kind = verb ? KINDS[verb.toLowerCase()] : 'any';
    if (heading === 'files not to change') plan.forbidden.push({ path, line });
    else if (inList && kind) plan.entries.push({ path, kind, line, ...(reason && { reason }) });
    else if (inList) plan.unread.push({ line, text: source, why: `"${verb}" is not add, modify or delete` });
  }
  return plan;
}
