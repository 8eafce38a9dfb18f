// Reads a line that starts with paths, in the many forms that agents write: `[NEW] a.ts`, `a.ts (delete)`, `a.ts → b.ts`.
import { posix } from 'node:path';
import { isCrossedOut, withoutDecoration } from '../../lib/markdown-blocks.ts';
import { type Exists, type Taken, takePath, type WrittenPath } from '../paths.ts';
import { MAX_ENTRIES } from '../plan.ts';
import { type Action, actionOf } from '../verbs.ts';
import { readTitle, type Title } from './headings.ts';
import { markOf } from './remarks.ts';

export interface ListedPath extends WrittenPath {
  action?: Action;
  renamedTo?: WrittenPath;
  /** Whether the only sign that the file changes is a title such as "Key files". */
  isPresumed?: boolean;
}

/** A line that starts with paths, optionally after a verb or a label. */
export interface Listing {
  paths: ListedPath[];
  label?: Label;
  /** Whether the paths are the start of a sentence, which suggests that they are only mentioned. */
  startsSentence: boolean;
  /** Whether the list of paths goes on after words that were not understood. */
  listsMore: boolean;
  reason: string;
}

interface Label {
  text: string;
  action: Action | undefined;
  role: Title['role'];
  /** True for an explicit label such as `modify:` or `[MODIFY]`, and false for the first word of a sentence. */
  isMarked: boolean;
}

const MAY_HOLD_PATH = /[./\\*`"{\]】］]|[:：]\s*\S|[A-Z]{2}|file/;
const STEP = /^(?:(?:task|step|phase|part|change|file|タスク|ステップ) ?\d[\w.-]{0,8}(?: ?[:：.—–-])? ?|T\d{3} )/i;
/** Kiro sets a task's details in italics: `_Files: src/a.ts_`. */
const ITALIC_LINE = /^([_*])(\p{L}[\p{L} ]{0,30}[:：].{1,500}[\w`])\1$/u;
const BRACKETED_LABEL = /^`?[[(（【［]([^[\]()（）【】［］`]{1,40})[\])）】］]`?(?![(/.])[:：]?\s*/;
const COLON_LABEL = /^((?:[^:：`"([（]|[(（][^()（）]{0,60}[)）]){1,60})(?:：|:(?![\\/]))\s*/;
const VERB_LABEL = /^((?:do not |don't |never )?[\p{L}/]{2,20}(?: new)?(?: file)?)(?:\s+[—–-])?\s+/iu;
const ARROW = /^\s*(?:→|⇒|-{1,2}>|=>)\s*/;
const CONTENT =
  /^(?:from|imports?|entry|references?|usages?|dependency|column|field|method|function|route$|endpoint$)\b/i;
const LINES = /^(?::|\s+(?:lines?\s|L))~?\d[\d–-]{0,20}/;
const REMARK = /^\s*(?:\((?:[^()]|\([^()]{0,99}\)){0,300}\)|（[^（）]{0,300}）)/;
const JOINER =
  /^\s*(?:(?:[,，、;+&・]|\/(?=\s|`)|(?:and|or|and\/or|plus)\s|と|および|<br ?\/?>)\s*){1,2}|^\s+(?=`|\S{1,200}\/\S{1,200}\.\w+(?:\s|$))/i;

export const isStep = (text: string): boolean => STEP.test(withoutDecoration(text));

/** `given` is the verb that another cell of a table's row holds. */
export function readListing(source: string, exists: Exists, given?: Action): Listing | undefined {
  if (source.startsWith('>') || isCrossedOut(source) || !(given || MAY_HOLD_PATH.test(source))) return undefined;
  const text = withoutDecoration(source).replace(ITALIC_LINE, '$2').replace(STEP, '');
  for (const pattern of [BRACKETED_LABEL, COLON_LABEL, VERB_LABEL]) {
    const [whole, name] = pattern.exec(text) ?? [];
    if (!whole || !name || /\.\w|\/.*\//.test(name.replace(/[(（].*/, ''))) continue;
    const label = readLabel(name, pattern !== VERB_LABEL);
    const isPath = () => name.includes('/') || takePath(name, { afterVerb: false, exists });
    if (!label.action && (!label.isMarked || isPath())) continue;
    const listing = readPaths(text.slice(whole.length), exists, label);
    if (listing) return isAboutContent(listing) || isQuotedName(listing) ? undefined : listing;
  }
  const listing = readPaths(text, exists, given && { text: given, action: given, role: 'group', isMarked: true });
  return listing && isQuotedName(listing) ? undefined : listing;
}

/** `"Copy all" button` starts with a name, not with a path in JSON quotes. */
const isQuotedName = ({ paths, startsSentence }: Listing) =>
  startsSentence && paths.some(({ form, path }) => form === 'quoted' && !/[./]/.test(path));

function readLabel(text: string, isMarked: boolean): Label {
  const [name = '', remark = ''] = text.split(/[(（]/);
  const { role, kind } = readTitle(text);
  const exclusion = role === 'forbidden' ? 'forbid' : role === 'excluded' ? 'keep' : undefined;
  const verb = actionOf(name);
  if (!isMarked) return { text, role, isMarked, action: verb };
  return {
    text,
    role,
    isMarked,
    action: markOf(remark, true) ?? verb ?? exclusion ?? (role === 'list' ? kind : undefined),
  };
}

/** "Remove `a.ts` from the index" deletes no file. */
function isAboutContent({ label, startsSentence, reason }: Listing): boolean {
  if (!startsSentence) return false;
  if (/^['’]s\b/.test(reason)) return true;
  if (label?.action === 'delete') return !label.isMarked || CONTENT.test(reason);
  return label?.action === 'add' && (CONTENT.test(reason) || (!label.isMarked && /^(?:to|in|into|as)\b/i.test(reason)));
}

function readPaths(text: string, exists: Exists, label: Label | undefined): Listing | undefined {
  const verb = label?.action;
  const afterVerb = Boolean(label?.isMarked && verb && !/^tests?$/i.test(label.text));
  const paths: ListedPath[] = [];
  let next = takePath(text, { afterVerb, exists });
  let note = '';
  while (next && paths.length <= MAX_ENTRIES) {
    const target = takeNewName(next, verb === 'rename', exists);
    note = (target ?? next).rest;
    const [lines = ''] = LINES.exec(note) ?? [];
    note = note.slice(lines.length);
    const [remark = ''] = REMARK.exec(note) ?? [];
    const action = markOf(remark, verb !== undefined && verb !== 'any');
    paths.push({ ...next.written, ...(lines && { partial: true }), renamedTo: target?.written, action });
    next = takeNextPath(note.slice(remark.length), exists);
  }
  if (paths.length === 0) return undefined;
  // In `Move: a.ts + b.ts → money/`, both go into the folder.
  const folder = paths.at(-1)?.renamedTo;
  if (verb === 'rename' && folder?.path.endsWith('/')) for (const path of paths) path.renamedTo ??= folder;
  const shared = sharedAction(note, label, paths.at(-1)?.action);
  for (const path of paths) path.action = shared === 'keep' || shared === 'forbid' ? shared : (path.action ?? shared);
  return {
    paths,
    label,
    startsSentence: /^\s*[\p{L}'’]/u.test(note),
    listsMore: listsMore(note),
    reason: reasonOf(note),
  };
}

function takeNewName({ written, rest }: Taken, isRename: boolean, exists: Exists): Taken | undefined {
  const [arrow] = ARROW.exec(rest) ?? (isRename ? /^\s+to\s+/i.exec(rest) : null) ?? [];
  const target = arrow ? takePath(rest.slice(arrow.length), { afterVerb: isRename, exists }) : undefined;
  return target && (isRename || looksLikeNewPath(written.path, target.written.path)) ? target : undefined;
}

function takeNextPath(text: string, exists: Exists): Taken | undefined {
  const [joiner] = JOINER.exec(text) ?? [];
  const next = joiner && takePath(text.slice(joiner.length), { afterVerb: false, exists });
  if (!next) return undefined;
  // Not a further file: `b.ts` in "`a.ts`, `b.ts` calls it", or the suffix in "`a.up.sql` + `.down.sql`".
  const opensReason = (joiner.trim() ? /^\s+[a-z]+s\s/ : /^\s*\p{L}+(?:\s|$)/u).test(next.rest);
  const isSuffix = joiner.includes('+') && /^\.[^/]*$/.test(next.written.path) && !exists(next.written.path);
  return opensReason || isSuffix ? undefined : next;
}

/** The action for all paths of a line, from its label or from the note after the last path. */
function sharedAction(note: string, label: Label | undefined, lastMark: Action | undefined): Action | undefined {
  const verb = label?.action;
  if (verb === 'forbid') return verb;
  const hasVerb = verb !== undefined && label?.role !== 'files';
  const mark = markOf(note.replace(REMARK, ''), hasVerb);
  const isKept = markOf(note, hasVerb) === 'keep' || (mark === 'keep' && !lastMark);
  return isKept ? 'keep' : (verb ?? (mark === 'keep' ? undefined : mark));
}

/** Whether the text after an arrow looks like a new path for the file. `config.enabled` does not. */
function looksLikeNewPath(from: string, to: string): boolean {
  const [old, renamed] = [posix.parse(from), posix.parse(to)];
  return /[/\\]/.test(to) || old.ext === renamed.ext || old.name === renamed.name;
}

function reasonOf(note: string): string {
  const reason = note.replace(/^\s*(?:[—–―:：,，、;。#]+|-+\s|\.$)?/, '').trim();
  return REMARK.exec(reason)?.[0] === reason ? reason.slice(1, -1) : reason;
}

const PATH = '(?:`[^`\\s]*\\.[a-z]\\w*(?::[\\d-]+)?`|[\\w.-]+/[\\w./-]+\\.[a-z]\\w*)';
const REASON_START = /\s-+\s|[—–―：]|:\s/;
const JOINED = new RegExp(
  `(?:[,;+&、と]|\\s/\\s|\\b(?:and|or|plus|also|then)\\b)\\s*(?!see|like|as |not |e\\.g)(?:\\p{L}+ ){0,3}${PATH}`,
  'iu',
);
const NEW_CLAUSE = new RegExp(
  `[;；。.]\\s*(?:(?:also )?(?:add|create|modify|update|edit|delete|変更|新規|削除)[:：]?\\s*${PATH}|${PATH}\\s*(?:[—–(（]|-\\s))`,
  'i',
);

/** Whether the words after a path go on to list another ("and its test `b.ts`"), rather than just mention one. */
function listsMore(note: string): boolean {
  const text = note.slice(0, 600);
  if (!text.includes('.')) return false;
  const [beforeReason = ''] = text.replace(/[(（](?!\+|and |plus )[^()（）]*[)）]/g, '').split(REASON_START, 1);
  return JOINED.test(beforeReason) || NEW_CLAUSE.test(text);
}
