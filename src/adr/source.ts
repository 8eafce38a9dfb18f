import { isUtf8 } from 'node:buffer';
import { GatesError } from '../report/error.ts';
import { decodeText, MEGABYTE } from '../shell/files.ts';
import { type Outline, outlineOf, splitRows } from './outline.ts';
import { isBodyHeading, MAY_HOLD_FIELDS, sectionKind } from './sections.ts';

export const MAX_ADR_BYTES = 5 * MEGABYTE;

const HEADING_OR_UNDERLINE = /\n {0,3}(?:#|==|--)[^\r\n]*/g;
/** The title, a subtitle, and the heading that ends it. */
const HEADINGS_OF_HEADER = 3;

/** A file's content. The index needs only the top of most files, so the rest is decoded on demand. */
export class Source {
  /** Why the file cannot be read. It then counts as empty, so that one bad file does not hide the others. */
  readonly flaw: GatesError | undefined;
  #text: string | undefined;
  #rows: string[] | undefined;
  #outline: Outline | undefined;

  constructor(readonly bytes: Buffer) {
    try {
      if (bytes.length > MAX_ADR_BYTES || !isUtf8(bytes)) decode(bytes);
    } catch (flaw) {
      if (!(flaw instanceof GatesError)) throw flaw;
      this.flaw = flaw;
      this.#text = '';
    }
  }

  /** Without its BOM. */
  get text(): string {
    this.#text ??= decode(this.bytes);
    return this.#text;
  }

  get rows(): readonly string[] {
    this.#rows ??= splitRows(this.text);
    return this.#rows;
  }

  get outline(): Outline {
    this.#outline ??= outlineOf(this.text);
    return this.#outline;
  }

  /** The outline down to the heading that ends the last section with fields. */
  outlineOfFields(): Outline {
    const end = this.flaw ? undefined : endOfFields(this.bytes);
    if (end === undefined) return this.outline;
    const top = outlineOf(decode(this.bytes.subarray(0, end)));
    // What looked like a heading may have been a line of code.
    const last = top.headings.at(-1);
    const isPastHeader = last && (top.headings.length >= HEADINGS_OF_HEADER || isBodyHeading(last.text));
    return isPastHeader && last.row === top.rows.length - 1 ? top : this.outline;
  }
}

const decode = (bytes: Buffer) => decodeText(bytes, 'the file', MAX_ADR_BYTES);

/** Looks for headings in the undecoded bytes. Undefined where fields may reach to the end. */
function endOfFields(bytes: Buffer): number | undefined {
  const raw = bytes.toString('latin1');
  let end: number | undefined;
  let isPastHeader = false;
  let headings = raw.startsWith('#') ? 1 : 0;
  HEADING_OR_UNDERLINE.lastIndex = 0;
  while (HEADING_OR_UNDERLINE.test(raw)) {
    const stop = HEADING_OR_UNDERLINE.lastIndex;
    let start = raw.lastIndexOf('\n', stop - 1);
    let line = raw.slice(start, stop);
    const isUnderline = !line.includes('#');
    if (isUnderline) {
      start = raw.lastIndexOf('\n', start - 1) + 1;
      line = raw.slice(start, raw.indexOf('\n', start));
    }
    const words = MAY_HOLD_FIELDS.test(line) && bytes.toString('utf8', start, start + line.length);
    if (words && sectionKind(words.replace(/^[\s#]+/, '').trim())) end = undefined;
    else if (!isUnderline && end === undefined) {
      isPastHeader ||= ++headings >= HEADINGS_OF_HEADER || isBodyHeading(line);
      if (isPastHeader) end = stop;
    }
  }
  return end;
}
