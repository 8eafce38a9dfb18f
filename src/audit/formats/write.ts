// Writes the report in the chosen format, piece by piece, so that a long one is never held as one string.
import { createWriteStream, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { stripVTControlCharacters } from 'node:util';
import type { AuditReport } from '../../findings/json/audit.ts';
import { systemCode } from '../../lib/error.ts';
import { hasColour } from '../../output/terminal.ts';
import { htmlReport } from './html.ts';
import { markdownReport } from './markdown.ts';
import { textReport } from './text.ts';

const FORMATS = { text: textReport, json: jsonReport, markdown: markdownReport, html: htmlReport };
export type Format = keyof typeof FORMATS;

const BLOCK_LENGTH = 64 * 1024;

/** To a file, or else to stdout, no faster than the reader takes it. */
export async function writeReport(report: AuditReport, format: Format, file: string | undefined): Promise<void> {
  const blocks = inBlocks(FORMATS[format](report), Boolean(file) && hasColour);
  if (file) mkdirSync(dirname(file), { recursive: true });
  try {
    // Ending stdout would shut down a socket that the calling shell shares, and with it all later output.
    await pipeline(blocks, file ? createWriteStream(file) : process.stdout, { end: Boolean(file) });
  } catch (error) {
    if (systemCode(error) !== 'EPIPE') throw error;
  }
}

function* inBlocks(pieces: Iterable<string>, stripColour: boolean): Generator<string> {
  let block = '';
  for (const piece of pieces) {
    block += stripColour ? stripVTControlCharacters(piece) : piece;
    if (block.length < BLOCK_LENGTH) continue;
    yield block;
    block = '';
  }
  yield block;
}

/** One commit, plan or waiver a line, so that `grep` can read it. */
function* jsonReport({ commits, plans, waivers, ...summary }: AuditReport): Generator<string> {
  yield JSON.stringify(summary, null, 2).slice(0, -'\n}'.length);
  for (const [name, items] of Object.entries({ commits, plans, waivers })) {
    yield `,\n  "${name}": [`;
    for (const [index, item] of items.entries()) yield `${index > 0 ? ',' : ''}\n    ${JSON.stringify(item)}`;
    yield items.length > 0 ? '\n  ]' : ']';
  }
  yield '\n}\n';
}
