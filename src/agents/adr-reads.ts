// Tells an agent when an ADR that it reads is superseded, or when there is a shorter way to read it.
import { logNotice, type NewNotice } from '../adr/notices.ts';
import type { Adr } from '../adr/record-index.ts';
import { successorsInForce } from '../adr/record-index.ts';
import { readWorkingIndex } from '../adr/snapshot.ts';
import { requireWorkingConfig } from '../config/read.ts';
import type { Repo } from '../git/repo.ts';
import { library } from '../lib/library.ts';
import { printable, shellQuote } from '../lib/text.ts';
import type { HookInput, Reply } from '../vendors/vendor.ts';

const LARGE_BYTES = 16 * 1024;
const MANY_RECORDS = 3;
const MAX_NOTICES = 8;

interface Read {
  path: string;
  isWhole: boolean;
}

export function onAdrReads(repo: Repo, reads: readonly Read[], { can }: HookInput): Reply {
  const config = requireWorkingConfig(repo);
  const mayAsk = can.ask && config.agents.supersededRead === 'ask';
  if (!can.notify && !mayAsk) return {};
  const { records } = readWorkingIndex(repo, config.adr.dirs);
  const matchers = reads.map(({ path, isWhole }) => ({ matches: matcherFor(path.normalize('NFC')), isWhole }));
  const opened = records.flatMap((record) => {
    const hits = matchers.filter(({ matches }) => matches(record.path.normalize('NFC')));
    return hits.length > 0 ? { record, isWhole: hits.some(({ isWhole }) => isWhole) } : [];
  });
  const single = opened.flatMap(({ record, isWhole }) => noticeOn(record, isWhole) ?? []);
  const notices = [...manyNotice(opened.map(({ record }) => record)), ...supersededFirst(single)].slice(0, MAX_NOTICES);
  if (can.notify) for (const notice of notices) logNotice(repo, notice);

  const toAgent = can.notify ? textOf(notices) : undefined;
  const superseded = textOf(notices.filter(({ kind }) => kind === 'superseded'));
  return superseded && mayAsk ? { toAgent, permission: { decision: 'ask', reason: superseded } } : { toAgent };
}

const textOf = (notices: readonly NewNotice[]) => notices.map(({ text }) => printable(text)).join('\n');

const supersededFirst = (notices: readonly NewNotice[]) =>
  notices.toSorted((a, b) => Number(b.kind === 'superseded') - Number(a.kind === 'superseded'));

/** The shell has not expanded its patterns yet. */
function matcherFor(typed: string): (path: string) => boolean {
  const matchesPattern = /[*?[{]/.test(typed) ? library('picomatch')(typed) : undefined;
  return (path) => path === typed || Boolean(matchesPattern?.(path));
}

function manyNotice(records: readonly Adr[]): NewNotice[] {
  if (records.length < MANY_RECORDS) return [];
  const text = `This reads ${records.length} ADRs at once. Those in force are listed, one a line, by: git gates adr list`;
  return [{ kind: 'many', paths: records.map(({ path }) => path), text }];
}

function noticeOn(record: Adr, isWhole: boolean): NewNotice | undefined {
  const { label, status, size, path } = record;
  const notice = (kind: NewNotice['kind'], text: string) => ({ kind, paths: [path], text });
  const inForce = successorsInForce(record);
  const direct = record.supersededBy;
  const by = direct.length > 0 ? ` by ${direct.map(named).join(' and ')}` : '';
  if (status === 'superseded') {
    const later = inForce.filter((successor) => !direct.includes(successor));
    const now = later.length > 0 ? ` In force now: ${later.map(named).join(' and ')}.` : '';
    return notice(
      'superseded',
      `${label} is superseded${by}, so it no longer applies.${now} See: ${show(inForce[0] ?? record)}`,
    );
  }
  if (status === 'partial')
    return notice('partial', `${label} is partly superseded${by}. For what still applies: ${show(record)}`);
  if (!isWhole || size <= LARGE_BYTES) return undefined;
  return notice(
    'large',
    `${label} is ${Math.round(size / 1024)} KB. For its status and decision alone: ${show(record)}`,
  );
}

const named = ({ label, path }: Adr) => (label === path ? path : `${label} (${path})`);

const show = ({ label }: Adr) => `git gates adr show ${shellQuote(label)}`;
