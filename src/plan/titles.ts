import { folded, isWithdrawn, withoutDecoration } from './inline.ts';
import type { EntryKind } from './plan.ts';
import * as WORDS from './title-words.ts';
import { actionOf } from './verbs.ts';

/** What a heading or a label announces. */
export interface Title {
  role:
    | 'list' // Files to change
    | 'files' // Key files: a list, unless it is part of the background
    | 'unsure' // Related files: some may change
    | 'changes' // Proposed changes: steps, whose headings may be paths
    | 'group' // Backend, New: a part of the list that it stands in
    | 'doubt' // Not needed, Look at: in a list, what follows may not be a part of it
    | 'forbidden'
    | 'topic' // Steps, Testing: no part of a list, though its tasks may have lists
    | 'aside' // Context, Notes
    | 'excluded' // Reference files, Future work: nothing below it is planned
    | 'other';
  kind?: EntryKind;
}

/** Whether a title says nothing of the files below it, but perhaps to doubt them. */
export const isUnknown = ({ role }: Title): boolean => role === 'other' || role === 'doubt';

const plainWords = (text: string) =>
  folded(withoutDecoration(text.slice(0, 300)))
    .replaceAll('(s)', 's')
    .replace(/^appendix(?: \w)? ?[:—–-] ?|[\s:.#]+$/g, '');

/** Whether a title takes its section out of the plan, whatever else it says. */
export const isPutOff = (text: string): boolean => isWithdrawn(text) || WORDS.PUT_OFF.test(plainWords(text));

export function readTitle(text: string): Title {
  const whole = plainWords(text);
  if (WORDS.OPTION.test(whole) && !WORDS.CHOSEN.test(whole)) return { role: 'excluded' };
  const [name = '', ...remarks] = whole.split(/ ?[(:—–] ?| - /).map((part) => part.replace(')', '').trim());
  // `[DELETE] The old views` announces files, but not that each one below it is one of them.
  if (actionOf(/^\[(\w+)\]/.exec(whole)?.[1] ?? '')) return { role: 'unsure' };
  const title = readName(name);
  if (title.role === 'forbidden') return WORDS.ABOUT_OTHER_FILES.test(whole) ? { role: 'other' } : title;
  if (isPutOff(text)) return { role: 'excluded' };
  if (remarks[0] === 'none') return { role: 'other' };
  if (title.role === 'files' && WORDS.BACKGROUND.test(whole)) return { role: 'unsure' };
  // `Files to change (do not touch the API)` is a list, and `Key files (do not touch)` is not.
  const telling = title.role === 'list' ? remarks.filter((remark) => actionOf(remark)) : remarks;
  if (telling.includes('verification')) return { role: 'excluded' };
  const remarked = WORDS.ABOUT_OTHER_FILES.test(whole) ? [] : telling.map(readName);
  const denial = remarked.find(({ role }) => role === 'forbidden' || role === 'excluded');
  if (denial || title.role !== 'other') return denial ?? title;
  return remarked.find(({ role, kind }) => role === 'list' || kind === 'add') ?? title;
}

function readName(name: string): Title {
  if (WORDS.TASK.test(name))
    return { role: 'other', ...(actionOf(name.split(' ', 1)[0] ?? '') === 'modify' && { kind: 'any' }) };
  if (WORDS.FORBIDDEN.test(name)) return { role: 'forbidden' };
  const action = actionOf(name);
  const words = name.replace(/ (?:for|in|by|per) .*/, '').split(/[\s/&,+-]+/);
  const verbs = new Set(
    [...words, ...(name.match(/新規|作成|追加|変更|修正|更新|編集|削除/g) ?? [])].flatMap(
      (word) => actionOf(word) ?? [],
    ),
  );
  const changes =
    /chang|modif|touch/.test(name) || (['add', 'modify', 'delete', 'rename'] as const).some((verb) => verbs.has(verb));
  const namesFiles = words.some((word) => /^(?:files?|paths)$/.test(word));
  if (WORDS.EXCLUDED.test(name) || action === 'keep') {
    return { role: namesFiles && changes && /\/| or | and /.test(name) ? 'unsure' : 'excluded' };
  }
  const kind = verbs.size === 1 ? (['add', 'delete'] as const).find((verb) => verbs.has(verb)) : undefined;
  const isKnown = (word: string) =>
    WORDS.FILLER.test(word) || WORDS.AREA.test(word) || WORDS.UNSURE.test(word) || actionOf(word);
  // Any subject may come first in `Billing files to modify`.
  const subjectLength = /^(?:\S+ ){1,2}files (?:to|changed|modified)\b/.test(name) ? words.indexOf('files') : 0;
  if (WORDS.JAPANESE_LIST.test(name) || (namesFiles && words.slice(subjectLength).every(isKnown))) {
    if (changes) return { role: 'list', kind: kind ?? 'any' };
    return { role: words.some((word) => WORDS.UNSURE.test(word)) ? 'unsure' : 'files' };
  }
  if (/^(?:docs|documentation) to (?:update|change|modify)$/.test(name)) return { role: 'files' };
  if (WORDS.MAY_BE_LIST.test(name)) return { role: 'unsure' };
  if (WORDS.CHANGES.test(name)) return { role: 'changes' };
  if (action) return { role: 'group', ...(changes && { kind: kind ?? 'any' }) };
  if (words.every((word) => WORDS.AREA.test(word) || /^tests?$/.test(word))) return { role: 'group' };
  if (WORDS.ASIDE.test(name)) return { role: 'aside' };
  if (WORDS.DOUBT.test(name)) return { role: 'doubt' };
  if (/^\w+ files$/.test(name)) return { role: 'group' };
  if (WORDS.TOPIC.test(name)) return { role: 'topic' };
  if (verbs.has('modify')) return { role: 'other', kind: 'any' };
  return words.length === 2 && words[0] === 'new' ? { role: 'other', kind: 'add' } : { role: 'other' };
}
