// The words by which headings and labels are known. Each is matched in lower case.

const anyOf = (words: string) => new RegExp(`^(?:${words})$`);

export const FORBIDDEN = new RegExp(
  "(?:\\b(?:not|never)|n't) (?:\\w+ ){0,2}(?:chang|modif|touch|edit|alter|delet|affect)|" +
    '\\bno (?:code |source |file |further |direct )?(?:change|modif|edit)|^no files|' +
    'out[ -]of[ -]scope|not in scope|non-?goals?|off[ -]limits|^forbidden|\\bun(?:touched|changed|modified|affected)|' +
    '\\b(?:leave|left) (?:alone|as)|^protected (?:files|paths)|\\bexcluded\\b|files to (?:avoid|keep|preserve)|' +
    '触らない|触れない|(?:変更|修正|編集)[はの]?(?:不要|しない|禁止|なし|ない|してはいけない)|対象外|スコープ外|やらないこと',
);
/** `Do not touch any other file` forbids none of those below it. */
export const ABOUT_OTHER_FILES =
  /(?:chang|modif|touch|edit)\w* (?:to )?(?:any(?:thing)? )?(?:other|else|outside)|以外|^in[ -]scope/;
export const EXCLUDED = new RegExp(
  '\\b(?:references?|referenced|read[ -]only|reus(?:e|ed|able)|future|follow[ -]?ups?|later|deferred|alternatives?|' +
    'rejected|not (?:chosen|selected|recommended|in this)|rollback|revert plan|examples?|to (?:read|review|understand|study|consult|follow|check|verify|inspect)|' +
    'files (?:read|reviewed|examined|analy[sz]ed|explored))\\b|参照|参考|再利用|将来|今後|代替案|却下|不採用|見送り|ロールバック',
);
// After a title, these take it back: `Task 3 (deferred)`.
export const PUT_OFF =
  /[([—–] ?(?:deferred|future|later|follow[ -]?up|out of scope|not in this|rejected|dropped|skipped|cancell?ed|won't do|対象外|見送り|不採用|将来)(?: (?:work|pr|plan|phase|option|to [\w -]+))?(?:$|[)\],])/;
/** Of several options, only one that is marked as chosen is planned. */
export const OPTION = /^(?:(?:option|approach) [a-z\d]\b|案 ?[a-z\d])/;
export const CHOSEN = /recommended|chosen|selected|preferred|推奨|採用/;
export const DOUBT = new RegExp(
  "\\b(?:not|no|nothing|never|without|skip(?:ped)?|dropped|considered|keep|kept|stays?|remains?|as[ -]is|useful|prior art)\\b|n't|" +
    '\\b(?:already|relies|rely|to run|passing)\\b|^(?:look|read|run|see|imports|uses|related)\\b|なし|ない|不要|そのまま|読む|^関連',
);
export const ASIDE = new RegExp(
  '^(?:root cause analysis|(?:manual |final )?verification)$|^what (?:exists|we have)|^(?:\\w+ )?(?:context|background|notes?|risks?|questions?|analysis|findings|research|' +
    'investigation|problems?|causes?|ideas?|assumptions|considerations|decisions|rationale|patterns|criteria)' +
    '(?:$| and | &)|^(?:current|existing|see also|why|how|depends on|used by|callers|consumers)\\b|' +
    '\\b(?:follow(?:s|ing)? (?:the )?(?:\\w+ )?(?:pattern|convention|style)|similar to|based on|modell?ed on|inspired by)|' +
    '^(?:背景|現状|備考|補足|注意|メモ|調査|原因|リスク|既存|依存)',
);
// `Update the references` is work to do, not a list of references.
export const TASK = /^(?:add|create|update|fix|remove|implement|make) (?!.*\b(?:files?|later|future|or|and)\b)\w/;
export const TOPIC = anyOf(
  '(?:\\w+ )?(?:steps|tasks|approach|goals?|order|checklist|appendix|verification|validation|testing|dependencies|' +
    'commands|strategy)|test plan|手順|方針|目的|検証.*|確認.*|テスト(?:方針|計画)',
);
export const CHANGES = anyOf(
  '(?:(?:proposed|required|planned|code|detailed|summary of) )?changes(?: required| summary| by file)?|変更(?:内容|箇所|点)',
);
export const UNSURE = anyOf('relevant|related|structure|layout|organization|important|existing');
export const VAGUE = /\b(?:key|critical|main|primary|core|involved)\b|重要|主要|主な/i;
/** `Key files for context` is no list of changes. */
export const BACKGROUND = /^plan file|(?:\(| (?:for|in) )(?:the )?(?:context|background|current|existing)\b/;
/** Parts of a project, by which lists are divided. */
export const AREA = anyOf(
  'backend|frontend|server|client|api|ui|core|app|web|cli|db|database|schema|migrations?|types|config|configuration|docs?|' +
    'documentation|styles|source|code|implementation|production|components?|scripts|ci|unit|integration|e2e|supporting|optional|other',
);
/** Words that may stand beside "files" in the title of a list. */
export const FILLER = anyOf(
  'files?|paths?|to|be|that|will|we|i|the|of|and|or|all|likely|expected|planned|proposed|need|needs|needing|requiring|required|' +
    'key|critical|main|primary|affected|impacted|involved|target|map|list|summary|overview|inventory|manifest|plan|scope|' +
    'allowed|permitted|may|can|must|should|complete|modules|areas|directories|level|changes|modifications|being|',
);
export const MAY_BE_LIST =
  /^(?:関連ファイル|ファイル構成|(?:\w+ )?files to \w)|対象(?:ファイル|ドキュメント)$|ファイル(?:更新|修正)$/;
export const JAPANESE_LIST = anyOf(
  '(?:主な|主要な?|重要な?)?(?:(?:新規|作成|追加|変更|修正|更新|編集|削除|実装|テスト(?!対象)|影響|対象|予定|範囲|触る|する|した|される|を受ける|が必要な|[・/の ])*' +
    'ファイル(?:の?変更)?(?:一覧|リスト|まとめ|計画)?(?:[と・].*)?|(?:変更|修正)対象(?:一覧)?)',
);
