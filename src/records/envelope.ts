// What all kinds of record share: the common fields, the id that ends in a digest, and the file format.
import * as v from 'valibot';
import { JAPANESE_LETTERS } from '../config/paths.ts';
import { GatesError } from '../lib/error.ts';
import { decodeText, MEGABYTE } from '../lib/files.ts';
import { sha256 } from '../lib/hash.ts';

const RECORD_VERSION = 1;
export const MAX_RECORD_BYTES = MEGABYTE;
const MAX_SLUG_COLUMNS = 40;

/** The fields that every record has. */
export const envelope = {
  version: v.literal(RECORD_VERSION),
  id: v.string(),
  by: v.string(),
  at: v.pipe(v.string(), v.isoTimestamp()),
  signature: v.optional(v.string()),
};

export interface Envelope {
  version: typeof RECORD_VERSION;
  id: string;
  by: string;
  at: string;
  signature?: string;
}

/** A record, or why the file is not a valid one. */
export type RecordOrProblem<Record> = { record: Record; problem?: undefined } | { record?: undefined; problem: string };

/** Adds the common fields to a record's body. The id ends in a digest of the content, so that an edit or a copy shows. */
export function seal<Body extends object>(body: Body, title: string, by: string, now = new Date()): Envelope & Body {
  const at = now.toISOString();
  const unsealed = {
    version: RECORD_VERSION,
    id: `${at.slice(0, 10)}-${slugOf(title)}`,
    by,
    at,
    ...body,
  } as const;
  return { ...unsealed, id: `${unsealed.id}-${idDigest(unsealed)}` };
}

export function parseWithSchema<Schema extends v.GenericSchema<unknown, Envelope>>(
  schema: Schema,
  path: string,
  content: Uint8Array,
): RecordOrProblem<v.InferOutput<Schema>> {
  let value: unknown;
  try {
    value = JSON.parse(decodeText(content, 'the record', MAX_RECORD_BYTES));
  } catch (error) {
    return { problem: error instanceof GatesError ? error.message : 'not valid JSON' };
  }
  if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(RECORD_VERSION)) }), value)) {
    return { problem: `record version ${value.version} needs a newer install-gates` };
  }
  const { success, output: record, issues } = v.safeParse(schema, value, { abortEarly: true });
  if (!success) return { problem: `not a record: "${v.getDotPath(issues[0]) ?? 'version'}" is wrong or missing` };
  // A file system on macOS may give the name back in NFD.
  if (!path.normalize('NFC').endsWith(`/${record.id}.json`))
    return { problem: 'a copy of another record: its id is not its file name' };
  const prefix = record.id.slice(0, record.id.lastIndexOf('-'));
  return record.id === `${prefix}-${idDigest({ ...record, id: prefix })}`
    ? { record }
    : { problem: 'edited after it was recorded' };
}

/** A record as its file has it, without the tag that reading it adds. */
function untagged({ kind: _, ...stored }: Envelope & { kind?: string }): Envelope {
  return stored;
}

/** The text that a signature covers: all but the signature, with sorted keys and no spaces. */
export function signedText({ signature: _, ...content }: Envelope): string {
  return JSON.stringify(untagged(content), (_key, value) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
}

export function formatRecord(record: Envelope): string {
  const stored = untagged(record);
  const texts = [JSON.stringify(stored, null, 2), JSON.stringify(stored)].map((text) => `${text}\n`);
  const fitting = texts.find((text) => Buffer.byteLength(text) <= MAX_RECORD_BYTES);
  if (fitting) return fitting;
  throw new GatesError(
    `The record would be over the limit of ${MAX_RECORD_BYTES / MEGABYTE} MB`,
    'Shorten it: a folder or a pattern can stand for many files.',
  );
}

function idDigest(record: Envelope): string {
  return sha256(signedText(record)).slice(0, 6);
}

/** At most 40 columns and 60 bytes, so that a Gate-Plan trailer stays within 100 by either count. */
function slugOf(title: string): string {
  const words = title
    .normalize('NFKD')
    // Accents are dropped, but the voicing marks of kana are part of the letter.
    .replace(/(?![\u3099\u309a])\p{M}/gu, '')
    .normalize('NFC')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .replace(new RegExp(`[^a-z0-9${JAPANESE_LETTERS}]+`, 'g'), '-');
  let columns = 0;
  const fitting = [...words].filter((letter) => {
    columns += letter < '\x80' ? 1 : 2;
    return columns <= MAX_SLUG_COLUMNS;
  });
  return fitting.join('').replace(/^-|-$/g, '') || 'plan';
}
