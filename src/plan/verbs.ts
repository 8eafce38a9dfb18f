import type { EntryKind } from './plan.ts';

/** What a plan says of a path. `keep` names a file without granting it. */
export type Action = EntryKind | 'rename' | 'keep' | 'forbid';

const WORDS: Record<Action, string> = {
  add: 'add|added|create|created|new|create new|add new|新規|新規作成|新規追加|新設|作成|追加',
  modify:
    'modify|modified|edit|edited|update|updated|change|changed|extend|rewrite|rewritten|refactor|fix|append|' +
    '変更|修正|更新|編集|改修|追記|既存修正|既存変更',
  delete: 'delete|deleted|remove|removed|削除',
  any: 'any|test|tests|touch|touched|replace|overwrite|regenerate|テスト',
  rename: 'rename|renamed|move|moved|移動|改名|リネーム|名前変更',
  keep:
    'read|read only|read-only|reference|reference only|ref|see|keep|kept|reuse|review|verify|verify only|check|' +
    'inspect|context|unchanged|untouched|no change|no changes|参照|参照のみ|参考|確認|確認のみ|維持|変更なし|変更無し',
  forbid:
    "do not touch|do not change|do not modify|do not edit|don't touch|don't change|don't modify|don't edit|" +
    'never touch|forbid|forbidden|out of scope|触らない|変更しない|変更不要|編集不要|変更禁止|対象外',
};

const ACTIONS = new Map(
  Object.entries(WORDS).flatMap(([action, words]) => words.split('|').map((word) => [word, action as Action] as const)),
);

/** The action of a phrase that is nothing but verbs, such as `New file` or `Create/modify`. */
export function actionOf(phrase: string): Action | undefined {
  if (phrase.length > 40) return undefined;
  if (/^[a-z]*$/.test(phrase)) return ACTIONS.get(phrase);
  const words = phrase
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll('’', "'")
    .replace(/^\W*(to be|to|also) | (the )?(files?|folder|directory)\b|ファイル/g, '')
    .split(/\/|・|\bor\b|\band\b|または/)
    .map((word) => word.replace(/[^\p{L}' -]/gu, '').trim());
  const actions = new Set(words.map((word) => ACTIONS.get(word)));
  if (actions.size === 1) return [...actions][0];
  return [...actions].some((action) => !action || action === 'forbid') ? undefined : 'any';
}

const NO_CHANGE = new RegExp(
  '^(?:(?:likely|probably|is|are|stays?|remains?|left|needs?|requires?|will|be|must|should|file|は) ?){0,4}' +
    '(?:no (?:code |source |further |direct )?(?:changes?|edits?|modifications?|updates?)|unchanged|untouched|unaffected|' +
    "(?:keep |leave )?as[ -]is|(?:not|never|do not|don['’]t|does not|won['’]t) (?:be |to be |need )?" +
    '(?:chang|modif|edit|touch)\\w*|(?:for )?(?:reference|context) only|for (?:reference|context)|out of scope|' +
    '(?:変更|修正|編集)は?(?:なし|無し|不要|しない|禁止)|触らない|対象外|参照のみ|確認のみ)' +
    '(?: (?:needed|required|expected|necessary|here|planned|it|this|(?:by |in |to )?this (?:plan|file|task)))*$',
);
const REFERENCE = /^(?:reference|参照|参考)$|^read[ -]only\b/;
// These count only where a reason starts with them.
const ONLY_READ = new RegExp(
  '^(?:read[ -]only|references?(?: (?:for|implementation|pattern|to|on|only)|$)|reuse|re-use|(?:an )?example (?:of|for)|' +
    'already|no (?:\\S+ )?(?:changes?|edits?)\\b|unchanged|(?:is|are|stays?|remains?|has|does)\\b|(?:verify|confirm|check) (?:that|only|it)|' +
    'read (?:to|for|it)|used as|参[照考](?:$|用|実装|に|と))|' +
    '\\b(?:patterns?|conventions?|examples?|templates?|style) to (?:follow|copy|mirror|match|replicate)|' +
    '\\bto (?:reuse|understand)\\b|\\b(?:as|for) (?:a |the )?reference\\b|(?:変更|修正|編集)は?(?:なし|不要|しない)$',
);

/** The action in what follows a path: `(new)`, `— delete`, `(no change)`. A line's own verb outweighs all hints. */
export function markOf(note: string, hasVerb: boolean): Action | undefined {
  if (!note) return undefined;
  const text = note.slice(0, 600).normalize('NFKC').toLowerCase();
  const clauses = text
    .split(/[()[\]【】,;:|—–。、・]|\.(?:\s|$)|\s-+\s|^\s*-/)
    .map((clause) => clause.replace(/[*_`\p{So}]|\ufe0f/gu, '').trim())
    .filter((clause) => /\p{L}/u.test(clause) && !/^(?:lines? |l)\d[\d\sl-]*$/.test(clause));
  const [first = ''] = clauses;
  if (NO_CHANGE.test(first)) return 'keep';
  if (hasVerb) return undefined;
  const action = actionOf(first);
  // `a.ts — remove: the old flag` speaks of the content.
  if (action && !/^\W*(?:add|remove|delete|move|rename|追加|削除)\W{0,2}:/.test(text)) return action;
  const deniesChange = (clause: string) => NO_CHANGE.test(clause) || REFERENCE.test(clause);
  if (clauses.some(deniesChange) || ONLY_READ.test(first)) return 'keep';
  return /^new file\b/.test(first) ? 'add' : undefined;
}
