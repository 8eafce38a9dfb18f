// The canonical file list (`- modify: src/a.ts — why`), written so that it reads back unchanged.
import type { Language } from '../lib/locale.ts';
import { namesSuffix } from './paths.ts';
import type { PlanEntry } from './plan.ts';
import { readPlan } from './read.ts';
import { CANONICAL_VERBS, JAPANESE_VERBS } from './verbs.ts';

type Entry = Pick<PlanEntry, 'path' | 'kind' | 'reason' | 'definitions'>;

const LIST_HEADING = '## Files to change';
const FORBIDDEN_HEADING = '## Files not to change';

const WORDS = {
  en: { list: LIST_HEADING, forbidden: FORBIDDEN_HEADING, verbs: CANONICAL_VERBS },
  ja: { list: '## 変更するファイル', forbidden: '## 変更しないファイル', verbs: JAPANESE_VERBS },
};

/** The canonical sections of a plan, which read back as the same paths and kinds whatever the files are called. */
export function formatPlanList(
  entries: readonly Entry[],
  forbidden: readonly string[],
  language: Language = 'en',
): string {
  const words = WORDS[language];
  const list = section(
    words.list,
    entries.map((entry) => entryLine(entry, words.verbs[entry.kind])),
  );
  if (forbidden.length === 0) return list;
  return `${list}\n${section(words.forbidden, forbidden.map(forbiddenLine))}`;
}

const section = (heading: string, lines: string[]) => `${[heading, '', ...lines].join('\n')}\n`;

function entryLine({ path, kind, reason, definitions }: Entry, verb: string): string {
  const lineOf = (spelling: string) => `- ${verb}: ${spelling}`;
  const fits = (line: string) => readsAs(LIST_HEADING, line, `${kind} ${path}`);
  const plain = lineOf(kind === 'add' ? path : anchored(path));
  const line = fits(plain) ? plain : lineOf(quoted(path));
  const named = line + namesSuffix(definitions);
  const oneLine = reason?.replace(/\s+/g, ' ').trim();
  // A reason such as "no change" would cancel the entry, so such a reason is left out.
  return oneLine && fits(`${line} — ${oneLine}`) ? `${named} — ${oneLine}` : named;
}

function forbiddenLine(path: string): string {
  const line = `- ${anchored(path)}`;
  return readsAs(FORBIDDEN_HEADING, line, `forbid ${path}`) ? line : `- ${quoted(path)}`;
}

/** Without `./`, a bare name could be resolved to a file of the same name in a subfolder. */
const anchored = (path: string) => (/[/*]/.test(path) ? path : `./${path}`);

const escaped = (text: string) =>
  text.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

// Escapes what Markdown would read as a comment, code or bold text, and accents that would combine with an escape.
const quoted = (path: string) =>
  JSON.stringify(path).replace(/[<`*\x7f-\x9f\u2028\u2029]\p{M}*|(?<=\\(?:u.{4}|\w))\p{M}+/gu, escaped);

/** Whether the line parses to exactly this entry, whatever files the repository has. */
function readsAs(heading: string, line: string, expected: string): boolean {
  if (/\{|\p{Cc}/u.test(line.split(' — ', 1)[0] ?? '')) return false;
  let needsFiles = false;
  const files = () => {
    needsFiles = true;
    return [];
  };
  const { entries, forbidden, unread } = readPlan(`${heading}\n${line}`, { root: '/', files });
  const parsed = [
    ...entries.map(({ kind, path }) => `${kind} ${path}`),
    ...forbidden.map(({ path }) => `forbid ${path}`),
  ];
  return !needsFiles && unread.length === 0 && parsed.length === 1 && parsed[0] === expected;
}
