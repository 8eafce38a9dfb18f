// The files in .git/gates/logs that hold each check's output.
import { closeSync, fstatSync, openSync, readdirSync, readSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import type { Repo } from '../git/repo.ts';
import { makeStateFolder } from '../git/scratch.ts';
import { MEGABYTE } from '../lib/files.ts';
import { inFolder } from '../lib/platform.ts';
import { isAbandoned, processTag } from '../lib/process.ts';
import { printable } from '../lib/text.ts';
import { printError } from '../output/terminal.ts';

const FOLLOW_MS = 100;
const KEPT_LOGS = 40;
const KEPT_BYTES = 100 * MEGABYTE;
const TAIL_LINES = 25;
const TAIL_BYTES = 6000;
/** Go and TAP name a failing test as it fails, and not again at the end. */
const FAILED_TEST = /^[ \t]*(?:--- FAIL:|not ok \d+) (?!.*# TODO).{1,200}/gm;
const SHOWN_FAILED_TESTS = 5;
/** A reset of colours, which neither a terminal nor our readers show. */
const START_MARK = '\x1b[0;0;0m';

export function newLog(repo: Repo, checkName: string): string {
  return join(makeStateFolder(repo, 'logs'), `${Date.now()}-${processTag()}-${checkName.replaceAll(':', '_')}.log`);
}

/** Removes the oldest logs, except those that are still in use. */
export function pruneLogs(repo: Repo): void {
  const folder = makeStateFolder(repo, 'logs');
  let bytes = 0;
  for (const [index, name] of readdirSync(folder).sort().reverse().entries()) {
    const file = inFolder(folder, name);
    bytes += statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    const isSurplus = index >= KEPT_LOGS || bytes > KEPT_BYTES;
    if (isSurplus && isAbandoned(file, name.split('-')[1])) rmSync(file, { recursive: true, force: true });
  }
}

export const beginLog = (log: string): void => writeFileSync(log, START_MARK);

/** Whether a log still has all that was written since `beginLog`. */
export function isWhole(log: string): boolean {
  const file = openSync(log, 'a+');
  const start = Buffer.alloc(START_MARK.length);
  readSync(file, start, 0, start.length, 0);
  closeSync(file);
  return start.toString() === START_MARK;
}

/** The end of a log, without colours. */
export function readLog(log: string, maxBytes = MEGABYTE): string {
  const file = openSync(log, 'a+');
  const { size } = fstatSync(file);
  const bytes = Buffer.alloc(Math.min(size, maxBytes));
  const length = readSync(file, bytes, 0, bytes.length, size - bytes.length);
  closeSync(file);
  return stripVTControlCharacters(bytes.toString('utf8', 0, length));
}

/** The last lines of a log as a terminal would have left them, after the first failing tests that they leave out. */
export function tailOf(log: string): string {
  const tail = readLog(log, TAIL_BYTES).trimEnd().split(/\r?\n/).slice(-TAIL_LINES).map(afterLastReturn).join('\n');
  const earlier = (readLog(log).match(FAILED_TEST) ?? []).filter((line) => !tail.includes(line));
  return earlier.length > 0 ? [...earlier.slice(0, SHOWN_FAILED_TESTS), '…', tail].join('\n') : tail;
}

const afterLastReturn = (line: string): string => line.slice(line.lastIndexOf('\r') + 1);

/** Prints a log as it grows, until the result is called. Only whole lines are printed, so two logs never mix in one. */
export function followLog(log: string, label: string): () => void {
  const [file, bytes, decoder] = [openSync(log, 'a+'), Buffer.alloc(MEGABYTE), new StringDecoder()];
  let [position, unfinished] = [0, ''];
  const show = (lines: readonly string[]) => {
    const shown = lines.map((line) => afterLastReturn(stripVTControlCharacters(line)).replaceAll('\t', '  '));
    if (shown.length > 0) printError(shown.map((line) => `${label} | ${printable(line)}`).join('\n'));
  };
  const catchUp = () => {
    for (const size = fstatSync(file).size; position < size; ) {
      const length = readSync(file, bytes, 0, bytes.length, position);
      if (length === 0) return;
      position += length;
      const lines = (unfinished + decoder.write(bytes.subarray(0, length))).split(/\r?\n/);
      unfinished = (lines.pop() ?? '').slice(-MEGABYTE);
      show(lines);
    }
  };
  const timer = setInterval(catchUp, FOLLOW_MS);
  return () => {
    clearInterval(timer);
    catchUp();
    show(unfinished ? [unfinished] : []);
    closeSync(file);
  };
}
