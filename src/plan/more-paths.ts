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
export function listsMore(note: string): boolean {
  const text = note.slice(0, 600);
  if (!text.includes('.')) return false;
  const [beforeReason = ''] = text.replace(/[(（](?!\+|and |plus )[^()（）]*[)）]/g, '').split(REASON_START, 1);
  return JOINED.test(beforeReason) || NEW_CLAUSE.test(text);
}
