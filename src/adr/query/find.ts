import type { Adr, AdrIndex } from '../build-index.ts';
import { clipBytes } from '../bytes.ts';
import { splitRows } from '../outline.ts';
import { isInForce, STATUSES } from '../status.ts';

export interface Match {
  record: Adr;
  /** The line that holds most of the words. */
  line: number;
  excerpt: string;
}

const EXCERPT_BYTES = 160;
const CHARACTERS_BEFORE = 30;

/** Letter case and character width make no difference. */
const folded = (text: string) => text.normalize('NFKC').toLowerCase();

export const wordsIn = (query: string): string[] => folded(query).split(/\s+/).filter(Boolean);

/** Records that hold every word. Words match inside others, since Japanese has no spaces to go by. */
export function findRecords({ records }: AdrIndex, words: readonly string[]): Match[] {
  const wordsFoundIn = (text: string) => words.filter((word) => text.includes(word)).length;
  const matches = records.flatMap((record) => {
    const [title, body] = [folded(`${record.id} ${record.title}`), folded(record.source.text)];
    if (!words.every((word) => title.includes(word) || body.includes(word))) return [];
    const rows = splitRows(body);
    const isTitle = (row: number) => row === record.source.outline.headings[0]?.row;
    const scores = rows.map((text, row) => wordsFoundIn(text) - (isTitle(row) ? 0.5 : 0));
    const row = scores.reduce((best, score, next) => (score > (scores[best] ?? 0) ? next : best), 0);
    const column = Math.min(...words.map((word) => rows[row]?.indexOf(word) ?? -1).filter((found) => found >= 0));
    const excerpt = excerptOf(record.source.rows[row] ?? '', column);
    const rank = isInForce(record.status)
      ? 0
      : STATUSES.indexOf(record.status) + (record.status === 'superseded' ? STATUSES.length : 0);
    return {
      record,
      line: row + 1,
      excerpt,
      rank,
      inTitle: wordsFoundIn(title),
      lines: scores.filter((score) => score > 0).length,
    };
  });
  return matches.sort((a, b) => a.rank - b.rank || b.inTitle - a.inTitle || b.lines - a.lines);
}

function excerptOf(text: string, column: number): string {
  const isFarIn = column > CHARACTERS_BEFORE && Number.isFinite(column);
  const rest = isFarIn ? `…${text.slice(column - CHARACTERS_BEFORE).replace(/^\p{Surrogate}/u, '')}` : text.trim();
  return clipBytes(rest, EXCERPT_BYTES);
}
