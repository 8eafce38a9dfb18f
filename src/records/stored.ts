// Reads records, and the list of allowed signers, from git objects.
import { APPROVALS_FOLDER, isRecordPath, SIGNERS_PATH } from '../config/paths.ts';
import type { Change } from '../git/diff.ts';
import { listTree, readObjects } from '../git/objects.ts';
import type { Repo } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { isPlainFile } from '../lib/file-modes.ts';
import { decodeText, MEGABYTE } from '../lib/files.ts';
import type { RecordFile } from './kinds.ts';
import { type ApprovalRecord, parseApprovalRecord } from './record.ts';

/** The record files that a diff adds. */
export function readAddedRecords(repo: Repo, diff: readonly Change[]): RecordFile[] {
  const added = diff.filter(({ path, kind }) => kind === 'add' && isRecordPath(path));
  return readRecordFiles(
    repo,
    added.map(({ path, newId, newMode }) => ({ path, id: newId, mode: newMode })),
  );
}

function readRecordFiles(repo: Repo, files: readonly { path: string; id: string; mode: string }[]): RecordFile[] {
  const objects = readObjects(
    repo,
    files.map(({ id }) => id),
  );
  return files.map(({ path, mode }, index) => ({
    path,
    content: (isPlainFile(mode) && objects[index]?.content) || Buffer.alloc(0),
  }));
}

/** Every valid record in a commit, spent or not. */
export function recordsAt(repo: Repo, commit: string | undefined): ApprovalRecord[] {
  const files = commit ? listTree(repo, commit, [APPROVALS_FOLDER]).filter(({ path }) => isRecordPath(path)) : [];
  return readRecordFiles(repo, files).flatMap(({ path, content }) => parseApprovalRecord(path, content).record ?? []);
}

/** A record by its id, or by any part of the id that matches only one. */
export function recordNamed<Record extends ApprovalRecord>(
  records: readonly Record[],
  typed: string,
  what: string,
): Record {
  const name = typed.replace(/^.*\/|\.json$/g, '');
  const fitting = records.filter(({ id }) => name && id.includes(name));
  const found = fitting.length === 1 ? fitting[0] : fitting.find(({ id }) => id === name);
  if (found) return found;
  const choices = (fitting.length > 0 ? fitting : records).slice(-10).map(({ id }) => `  ${id}`);
  throw new GatesError(
    `${fitting.length > 0 ? 'More than one' : 'No'} ${what} matches "${typed}"`,
    choices.length > 0 ? `Name one of:\n${choices.join('\n')}` : 'See what is in force: git gates status',
  );
}

export function signersAt(repo: Repo, commit: string): string {
  const [file] = readObjects(repo, [`${commit}:${SIGNERS_PATH}`]);
  return file ? decodeText(file.content, SIGNERS_PATH, MEGABYTE) : '';
}
