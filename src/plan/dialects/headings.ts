// Classifies the headings and labels that agents write: a file list, a forbidden list, background and so on.
import { foldText, isCrossedOut, withoutDecoration } from '../../lib/markdown-blocks.ts';
import type { EntryKind } from '../plan.ts';
import { actionOf } from '../verbs.ts';

const anyOf = (words: string) => new RegExp(`^(?:${words})$`);

const FORBIDDEN = new RegExp(
  "(?:\\b(?:not|never)|n't) (?:\\w+ ){0,2}(?:chang|modif|touch|edit|alter|delet|affect)|" +
    '\\bno (?:code |source |file |further |direct )?(?:change|modif|edit)|^no files|' +
    'out[ -]of[ -]scope|not in scope|non-?goals?|off[ -]limits|^forbidden|\\bun(?:touched|changed|modified|affected)|' +
    '\\b(?:leave|left) (?:alone|as)|^protected (?:files|paths)|\\bexcluded\\b|files to (?:avoid|keep|preserve)|' +
    '触らない|触れない|(?:変更|修正|編集)[はの]?(?:不要|しない|禁止|なし|ない|してはいけない)|対象外|スコープ外|範囲外|やらないこと|^禁止|禁止$',
);
/** `Do not touch any other file` does not forbid the files that are listed below it. */
const ABOUT_OTHER_FILES =
  /(?:chang|modif|touch|edit)\w* (?:to )?(?:any(?:thing)? )?(?:other|else|outside)|以外|^in[ -]scope/;
const NOT_NOW =
  /\b(?:future|follow[ -]?ups?|later|deferred|alternatives?|rejected|not (?:chosen|selected|recommended|in this)|rollback|revert plan)\b|将来|今後|代替案|却下|不採用|見送り|ロールバック/;
const FOR_READING = new RegExp(
  '\\b(?:references?|referenced|read[ -]only|reus(?:e|ed|able)|examples?|to (?:read|review|understand|study|consult|follow|check|verify|inspect)|' +
    'files (?:read|reviewed|examined|analy[sz]ed|explored))\\b|参照|参考|再利用',
);
// These words after a title take its section out of the plan: `Task 3 (deferred)`.
const DEFERRED =
  /[([—–] ?(?:deferred|future|later|follow[ -]?up|out of scope|not in this|rejected|dropped|skipped|cancell?ed|won't do|対象外|見送り|不採用|将来)(?: (?:work|pr|plan|phase|option|to [\w -]+))?(?:$|[)\],])/;
/** Of several options, only one that is marked as chosen is planned. */
const OPTION = /^(?:(?:option|approach) [a-z\d]\b|案 ?[a-z\d])/;
const CHOSEN = /recommended|chosen|selected|preferred|推奨|採用/;
const NEGATIVE = new RegExp(
  "\\b(?:not|no|zero|nothing|never|without|same|intact|frozen|preserved|unaltered|skip(?:ped)?|dropped|considered|keep|kept|stays?|remains?|as[ -]is|useful|prior art)\\b|n't|" +
    '\\b(?:already|relies|rely|to run|passing)\\b|^(?:look|read|run|see|imports|uses|related)\\b|なし|ない|不要|そのまま|読む|^関連',
);
const ASIDE = new RegExp(
  '^(?:root cause analysis|(?:manual |final )?verification)$|^what (?:exists|we have)|^(?:\\w+ )?(?:context|background|notes?|risks?|questions?|analysis|findings|research|' +
    'investigation|problems?|causes?|ideas?|assumptions|considerations|decisions|rationale|patterns|criteria)' +
    '(?:$| and | &)|^(?:current|existing|see also|why|how|depends on|used by|callers|consumers)\\b|' +
    '\\b(?:follow(?:s|ing)? (?:the )?(?:\\w+ )?(?:pattern|convention|style)|similar to|based on|modell?ed on|inspired by)|' +
    '^(?:背景|現状|備考|補足|注意|メモ|調査|原因|リスク|既存|依存)',
);
// `Update the references` is work to do, not a list of references.
const TASK = /^(?:add|create|update|fix|remove|implement|make) (?!.*\b(?:files?|later|future|or|and)\b)\w/;
const TOPIC = anyOf(
  '(?:\\w+ )?(?:steps|tasks|approach|goals?|order|checklist|appendix|verification|validation|testing|dependencies|' +
    'commands|strategy)|test plan|手順|方針|目的|検証.*|確認.*|テスト(?:方針|計画)',
);
const CHANGES = anyOf(
  '(?:(?:proposed|required|planned|code|detailed|summary of) )?changes(?: required| summary| by file)?|変更(?:内容|箇所|点)',
);
const UNSURE = anyOf('relevant|related|structure|layout|organization|important|existing');
export const KEY_FILES = /\b(?:key|critical|main|primary|core|involved)\b|重要|主要|主な/i;
/** `Key files for context` is not a list of changes. */
const BACKGROUND = /(?:\(| (?:for|in) )(?:the )?(?:context|background|current|existing)\b/;
/** `Plan-File:` names a document about the work, unlike `File plan`. */
const NAMES_A_DOCUMENT = /^(?:plan|summary|overview|scope)[ -](?:files?|paths?)$/;
/** `In scope / out of scope` has both kinds of line below it, so the heading alone forbids nothing. */
const BOTH_SCOPES = /^(?:(?:in[ -])?scope|goals?|(?:変更)?対象|スコープ内?|やること) ?(?:[・/&,、と]|and |vs\.? )/;
/** Parts of a project, which are often subheadings of a file list. */
const AREA = anyOf(
  'backend|frontend|server|client|api|ui|core|app|web|cli|db|database|schema|migrations?|types|config|configuration|docs?|' +
    'documentation|styles|source|code|implementation|production|components?|scripts|ci|unit|integration|e2e|supporting|optional|other',
);
/** Words that may stand beside "files" in the title of a list. */
const FILLER = anyOf(
  'files?|paths?|to|be|that|will|we|i|the|of|and|or|all|likely|expected|planned|proposed|need|needs|needing|requiring|required|' +
    'key|critical|main|primary|affected|impacted|involved|target|map|list|summary|overview|inventory|manifest|plan|scope|' +
    'allowed|permitted|may|can|must|should|complete|modules|areas|directories|level|changes|modifications|being|',
);
const MAY_BE_LIST =
  /^(?:関連ファイル|ファイル構成|(?:\w+ )?files to \w)|対象(?:ファイル|ドキュメント)$|ファイル(?:更新|修正)$/;
const JAPANESE_LIST = anyOf(
  '(?:主な|主要な?|重要な?)?(?:(?:新規|作成|追加|変更|修正|更新|編集|削除|実装|テスト(?!対象)|影響|対象|予定|範囲|触る|する|した|される|を受ける|が必要な|[・/の ])*' +
    'ファイル(?:の?変更)?(?:一覧|リスト|まとめ|計画)?(?:[と・].*)?|(?:変更|修正)対象(?:一覧)?)',
);

/** What a heading or a label announces. */
export interface Title {
  role:
    | 'list' // Files to change
    | 'files' // Key files: a list, unless it is part of the background
    | 'unsure' // Related files: some may change
    | 'changes' // Proposed changes: steps, whose headings may be paths
    | 'group' // Backend, New: a part of the list that it stands in
    | 'negative' // Not needed, Look at: in a list, what follows may not be a part of it
    | 'forbidden'
    | 'topic' // Steps, Testing: no part of a list, though its tasks may have lists
    | 'aside' // Context, Notes
    | 'excluded' // Reference files, Future work: nothing below it is planned
    | 'other';
  kind?: EntryKind;
}

/** Whether the title's meaning is unknown, or it only hints that the files below it stay unchanged. */
export const isUnknown = ({ role }: Title): boolean => role === 'other' || role === 'negative';

const plainWords = (text: string) =>
  foldText(withoutDecoration(text.slice(0, 300)))
    .replaceAll('(s)', 's')
    .replace(/^appendix(?: \w)? ?[:—–-] ?|[\s:.#]+$/g, '');

/** Whether a title takes its section out of the plan, whatever else it says. */
export const isDeferred = (text: string): boolean => isCrossedOut(text) || DEFERRED.test(plainWords(text));

/** Whether an excluding title may only be a task's name, as "Write the API reference" is. */
export function mayNameTask(text: string): boolean {
  const words = plainWords(text);
  return FOR_READING.test(words) && ![NOT_NOW, OPTION].some((other) => other.test(words)) && !isDeferred(text);
}

export function readTitle(text: string): Title {
  const whole = plainWords(text);
  if (OPTION.test(whole) && !CHOSEN.test(whole)) return { role: 'excluded' };
  const [name = '', ...remarks] = whole.split(/ ?[(:—–] ?| - /).map((part) => part.replace(')', '').trim());
  // `[DELETE] The old views` introduces files, but the verb may not apply to every file below it.
  if (actionOf(/^\[(\w+)\]/.exec(whole)?.[1] ?? '')) return { role: 'unsure' };
  const title = readName(name);
  if (title.role === 'forbidden') return ABOUT_OTHER_FILES.test(whole) ? { role: 'other' } : title;
  if (isDeferred(text)) return { role: 'excluded' };
  if (remarks[0] === 'none') return { role: 'other' };
  if (title.role === 'files' && BACKGROUND.test(whole)) return { role: 'unsure' };
  const verb = title.role === 'files' ? actionOf(remarks[0] ?? '') : undefined;
  if (verb === 'add' || verb === 'delete') return { role: 'list', kind: verb };
  // `Files to change (do not touch the API)` is a list, and `Key files (do not touch)` is not.
  const relevantRemarks = title.role === 'list' ? remarks.filter((remark) => actionOf(remark)) : remarks;
  if (relevantRemarks.includes('verification')) return { role: 'excluded' };
  const remarkTitles = ABOUT_OTHER_FILES.test(whole) ? [] : relevantRemarks.map(readName);
  const exclusion = remarkTitles.find(({ role }) => role === 'forbidden' || role === 'excluded');
  if (exclusion || title.role !== 'other') return exclusion ?? title;
  return remarkTitles.find(({ role, kind }) => role === 'list' || kind === 'add') ?? title;
}

function readName(name: string): Title {
  if (TASK.test(name))
    return { role: 'other', ...(actionOf(name.split(' ', 1)[0] ?? '') === 'modify' && { kind: 'any' }) };
  if (FORBIDDEN.test(name)) return { role: BOTH_SCOPES.test(name) ? 'other' : 'forbidden' };
  if (NAMES_A_DOCUMENT.test(name)) return { role: 'aside' };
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
  if (NOT_NOW.test(name) || FOR_READING.test(name) || action === 'keep') {
    return { role: namesFiles && changes && /\/| or | and /.test(name) ? 'unsure' : 'excluded' };
  }
  const kind = verbs.size === 1 ? (['add', 'delete'] as const).find((verb) => verbs.has(verb)) : undefined;
  const isKnown = (word: string) => FILLER.test(word) || AREA.test(word) || UNSURE.test(word) || actionOf(word);
  // Any subject may come first in `Billing files to modify`.
  const subjectLength = /^(?:\S+ ){1,2}files (?:to|changed|modified)\b/.test(name) ? words.indexOf('files') : 0;
  if (JAPANESE_LIST.test(name) || (namesFiles && words.slice(subjectLength).every(isKnown))) {
    if (changes) return { role: 'list', kind: kind ?? 'any' };
    return { role: words.some((word) => UNSURE.test(word)) ? 'unsure' : 'files' };
  }
  if (/^(?:docs|documentation) to (?:update|change|modify)$/.test(name)) return { role: 'files' };
  if (MAY_BE_LIST.test(name)) return { role: 'unsure' };
  if (CHANGES.test(name)) return { role: 'changes' };
  if (action) return { role: 'group', ...(changes && { kind: kind ?? 'any' }) };
  if (words.every((word) => AREA.test(word) || /^tests?$/.test(word))) return { role: 'group' };
  if (ASIDE.test(name)) return { role: 'aside' };
  if (NEGATIVE.test(name)) return { role: 'negative' };
  if (/^\w+ files$/.test(name)) return { role: 'group' };
  if (TOPIC.test(name)) return { role: 'topic' };
  if (verbs.has('modify')) return { role: 'other', kind: 'any' };
  return words.length === 2 && words[0] === 'new' ? { role: 'other', kind: 'add' } : { role: 'other' };
}
