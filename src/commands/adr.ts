// `git gates adr`: queries, lints and writes architecture decision records.
import { createPatch, OMIT_HEADERS } from 'diff';
import type { Argv } from 'yargs';
import { chainLinks, recordsIn, treeMermaid, treeText } from '../adr/chains.ts';
import { adrDirs, readFolderTemplate } from '../adr/folders.ts';
import { lintStagedAdrs, removedFinding } from '../adr/gate.ts';
import { lintAll, lintChange } from '../adr/lint.ts';
import { filterRecords, listJson } from '../adr/list.ts';
import { dirOf, spellingAmong } from '../adr/names.ts';
import {
  adrRowFormatter,
  findRecords,
  lookUp,
  pathsOf,
  recordJson,
  showJson,
  showText,
  wordsIn,
} from '../adr/query.ts';
import type { AdrIndex } from '../adr/record-index.ts';
import { indexOf, treeSnapshot, workingSnapshot } from '../adr/snapshot.ts';
import { STATUSES } from '../adr/status.ts';
import { countByStatus, countsLine, recentlyChanged, shortSummaryText, summaryText } from '../adr/summary.ts';
import { draftChanges, type FileChange, saveChanges, type WriteJob } from '../adr/write/changes.ts';
import { newRecord } from '../adr/write/new-record.ts';
import * as operations from '../adr/write/operations.ts';
import { targetCommits, USUAL_DEFAULT_BRANCHES } from '../branch/targets.ts';
import { readWorkingConfig } from '../config/read.ts';
import { blocks, decide, exitCodeOf, type Finding } from '../findings/finding.ts';
import type {
  AdrFindJson,
  AdrLintJson,
  AdrListJson,
  AdrShowJson,
  AdrSummaryJson,
  AdrTreeJson,
  AdrWriteJson,
} from '../findings/json/adr.ts';
import { openRepo, type Repo, repoPath, resolveCommit, typedPath } from '../git/repo.ts';
import { restoreCommandIn } from '../git/restore.ts';
import { tryGit } from '../git/run.ts';
import { GatesError } from '../lib/error.ts';
import { count, printable, printableLines, shellQuote } from '../lib/text.ts';
import { formatFindings } from '../output/findings.ts';
import { colour, marks, print, printJson } from '../output/terminal.ts';
import { type Command, command, commandGroup, jsonOption } from './command.ts';

const record = { type: 'string', demandOption: true, describe: 'A record: 12, ADR-0012 or a path' } as const;

const writing = <Options>(parser: Argv<Options>) =>
  parser
    .option('write', { type: 'boolean', describe: 'Write the files; without it, only show the diff' })
    .option('json', jsonOption);

const editing = <Options>(parser: Argv<Options>) =>
  writing(parser).option('index', {
    type: 'boolean',
    default: true,
    describe: "--no-index: add no table to the folder's README",
  });

const list = command({
  usage: 'list',
  summary: 'List the records in force',
  options: (parser) =>
    parser
      .option('all', { type: 'boolean', describe: 'List every record' })
      .option('status', {
        type: 'string',
        array: true,
        requiresArg: true,
        describe: `List only these: ${STATUSES.join(', ')}`,
      })
      .option('json', jsonOption),
  run(options) {
    const { index, dirs } = openFolders();
    const records = filterRecords(index, options);
    const text = () => {
      if (index.records.length === 0)
        return printable(`No records in ${dirs.join(', ') || 'adr.dirs'}. Start one: git gates adr new TITLE`);
      const hint = records.length < index.records.length ? '. See them all: git gates adr list --all' : '';
      return [...records.map(adrRowFormatter(records)), colour.dim(countsLine(index.records) + hint)].join('\n');
    };
    return answer<AdrListJson>(options, () => listJson(index, options), text);
  },
});

const show = command({
  usage: 'show <id>',
  summary: "Show a record's status, successor, headings and the start of its decision",
  options: (parser) => parser.positional('id', record).option('json', jsonOption),
  run(options) {
    const record = openFolders().named(options.id);
    return answer<AdrShowJson>(
      options,
      () => showJson(record),
      () => showText(record),
    );
  },
});

const find = command({
  usage: 'find <words..>',
  summary: 'Find the records that contain every word, those in force first',
  options: (parser) =>
    parser.positional('words', { type: 'string', array: true, demandOption: true }).option('json', jsonOption),
  run(options) {
    const words = wordsIn(options.words.join(' '));
    if (words.length === 0)
      throw new GatesError('There is no word to look for', 'For example: git gates adr find rounding');
    const { index } = openFolders();
    const matches = findRecords(index, words);
    const row = adrRowFormatter(matches.map(({ record }) => record));
    const rows = () =>
      matches.map(
        ({ record, line, excerpt }) =>
          `${row(record)}\n${colour.dim(printable(`    ${record.path}:${line}: ${excerpt}`))}`,
      );
    return answer<AdrFindJson>(
      options,
      () => ({
        records: matches.map(({ record, line, excerpt }) => ({ ...recordJson(record), line, excerpt })),
      }),
      () =>
        rows().join('\n') ||
        printable(`None of the ${count(index.records.length, 'record')} contains: ${words.join(' ')}`),
    );
  },
});

const tree = command({
  usage: 'tree [id]',
  summary: 'Draw the supersession chains',
  options: (parser) =>
    parser
      .positional('id', { type: 'string', describe: 'Only the chain of this record' })
      .option('mermaid', { type: 'boolean', conflicts: 'json', describe: 'Print a Mermaid flowchart' })
      .option('json', jsonOption),
  run(options) {
    const { index, named } = openFolders();
    const links = chainLinks(index, options.id === undefined ? undefined : named(options.id));
    return answer<AdrTreeJson>(
      options,
      () => ({
        records: recordsIn(links).map(recordJson),
        links: links.map(({ old, successor, kind }) => ({ old: old.path, successor: successor.path, kind })),
      }),
      () => (options.mermaid ? treeMermaid(links) : treeText(links) || 'No supersession to draw'),
    );
  },
});

const summary = command({
  usage: 'summary',
  summary: 'Summarise the records in at most 1,200 bytes',
  options: (parser) =>
    parser.option('short', { type: 'boolean', describe: 'At most 300 bytes' }).option('json', jsonOption),
  run(options) {
    const { repo, index } = openFolders();
    const recent = options.short ? [] : recentlyChanged(repo, index);
    const text = options.short ? shortSummaryText(index) : summaryText(index, recent);
    return answer<AdrSummaryJson>(
      options,
      () => ({ text, counts: countByStatus(index.records), recent: pathsOf(recent) }),
      () => text,
    );
  },
});

const lint = command({
  usage: 'lint',
  summary: 'Lint the staged records',
  options: (parser) =>
    parser
      .option('base', {
        type: 'string',
        requiresArg: true,
        describe: 'Lint what changed since the merge base with this ref',
      })
      .option('all', { type: 'boolean', conflicts: 'base', describe: 'Report on every record, old ones too' })
      .option('json', jsonOption),
  run({ all, base, json }) {
    const repo = openRepo();
    const dirs = adrDirs(repo);
    const [subject, findings] = all
      ? [`the records of ${dirs.join(', ')}`, lintAll(workingSnapshot(repo, dirs), dirs)]
      : base === undefined
        ? [
            'the staged records',
            lintStagedAdrs(repo, dirs, () =>
              targetCommits(repo, readWorkingConfig(repo)?.targets ?? USUAL_DEFAULT_BRANCHES),
            ),
          ]
        : [`the records changed since ${base}`, lintSince(repo, dirs, base)];
    if (json) printJson<AdrLintJson>({ decision: decide(findings), findings });
    else print([lintHeadline(findings, printable(subject)), formatFindings(findings)].filter(Boolean).join('\n\n'));
    return exitCodeOf(findings);
  },
});

const create = command({
  usage: 'new <title..>',
  summary: "Start a proposed record in the folder's style",
  options: (parser) =>
    editing(parser)
      .positional('title', { type: 'string', array: true, demandOption: true })
      .option('supersedes', {
        type: 'string',
        array: true,
        nargs: 1,
        describe: 'A record that it replaces once accepted',
      })
      .option('dir', { type: 'string', requiresArg: true, describe: 'The folder, where there are several' }),
  run(options) {
    const folders = openFolders();
    const folder = folderFor(folders, options.dir);
    const supersedes = (options.supersedes ?? [])
      .flatMap((typed) => typed.split(','))
      .map((typed) => folders.named(typed).path);
    const wanted = {
      title: options.title.join(' '),
      folder,
      template: readFolderTemplate(folders.repo, folder),
      supersedes,
    };
    const record = (index: AdrIndex) => newRecord(index, wanted);
    const { path, id } = record(folders.index);
    const label = folders.index.records.some((other) => other.id === id) ? path : id;
    const steps = [(index: AdrIndex) => [record(index)], ...supersedes.map((old) => operations.supersede(old, path))];
    const note = folders.snapshot.has(path)
      ? `${path} has this title already`
      : `It is proposed. Once it is decided: git gates adr accept ${shellQuote(label)} --write`;
    return applySteps(folders, options, steps, { note });
  },
});

const accept = command({
  usage: 'accept <id>',
  summary: 'Accept a record, and complete its pending supersessions',
  options: (parser) => editing(parser).positional('id', record),
  run(options) {
    const folders = openFolders();
    return applySteps(folders, options, [operations.accept(folders.named(options.id).path)]);
  },
});

const reject = command({
  usage: 'reject <id>',
  summary: 'Reject a proposed record',
  options: (parser) => editing(parser).positional('id', record),
  run(options) {
    const folders = openFolders();
    return applySteps(folders, options, [operations.reject(folders.named(options.id).path)]);
  },
});

const amend = command({
  usage: 'amend <id>',
  summary: 'Mark a record as amended; it stays in force',
  options: (parser) =>
    editing(parser)
      .positional('id', record)
      .option('by', { type: 'string', requiresArg: true, describe: 'The record that amends it' }),
  run(options) {
    const folders = openFolders();
    const by = options.by === undefined ? undefined : folders.named(options.by).path;
    return applySteps(folders, options, [operations.amend(folders.named(options.id).path, by)]);
  },
});

const supersede = command({
  usage: 'supersede <id>',
  summary: 'Replace a record with a later one, in both files',
  options: (parser) =>
    editing(parser)
      .positional('id', record)
      .option('by', { ...record, requiresArg: true, describe: 'The successor' })
      .option('partial', { type: 'string', describe: 'Replace only a part; words after it say which' }),
  run(options) {
    const folders = openFolders();
    const [old, by] = [folders.named(options.id), folders.named(options.by)];
    const part = options.partial?.replace(/\s+/g, ' ').trim();
    const pending = `${old.label} stays as it is until its successor is accepted: git gates adr accept ${shellQuote(by.label)} --write`;
    return applySteps(folders, options, [operations.supersede(old.path, by.path, part)], {
      note: by.status === 'proposed' ? pending : undefined,
    });
  },
});

const writeIndex = command({
  usage: 'index',
  summary: "Write the table of records in each folder's README",
  options: (parser) => writing(parser),
  run(options) {
    return applySteps(openFolders(), options, [], { tables: 'everywhere' });
  },
});

export const adrCommand: Command = commandGroup('adr', 'Query, lint and write decision records', [
  ...[list, show, find, tree, summary, lint],
  ...[create, accept, reject, amend, supersede, writeIndex],
]);

/** The working tree's records, as every `adr` command sees them. */
function openFolders() {
  const repo = openRepo();
  const dirs = adrDirs(repo);
  const snapshot = workingSnapshot(repo, dirs);
  const index = indexOf(snapshot, dirs);
  const fromRoot = (typed: string) => repoPath(repo, typedPath(typed));
  return { repo, dirs, snapshot, index, fromRoot, named: (typed: string) => lookUp(index, typed, fromRoot(typed)) };
}

/** Prints the JSON or the text, and builds only the one that is asked for. */
function answer<Json extends object = never>(
  { json }: { json?: boolean },
  data: () => NoInfer<Json>,
  text: () => string,
): number {
  if (json) printJson<Json>(data());
  else print(text());
  return 0;
}

function lintHeadline(findings: readonly Finding[], subject: string): string {
  const { length } = findings.filter(blocks);
  return length > 0
    ? `${marks.block} ${count(length, 'problem')} in ${subject}`
    : `${marks.pass} Nothing blocks in ${subject}`;
}

/** The working tree against the merge base, so that work in progress counts too. */
function lintSince(repo: Repo, dirs: readonly string[], ref: string): Finding[] {
  const commit = resolveCommit(repo, ref);
  if (!commit) throw new GatesError(`${ref} is not a commit here`, 'Check its name, or fetch it: git fetch');
  const base = tryGit(repo, ['merge-base', commit, 'HEAD']);
  if (!base)
    throw new GatesError(`HEAD and ${ref} have no commit in common`, 'In a shallow clone: git fetch --unshallow');
  const { findings, removed } = lintChange(treeSnapshot(repo, base, dirs), workingSnapshot(repo, dirs), dirs);
  const restore = removed.length > 0 ? restoreCommandIn(repo) : undefined;
  return [...removed.map((removal) => removedFinding(removal, base, restore)), ...findings];
}

interface Writing {
  write?: boolean;
  json?: boolean;
  index?: boolean;
}
type Folders = ReturnType<typeof openFolders>;

/** The folder for a new record: the one given, else the one that the user is in, else the first. */
function folderFor({ dirs, snapshot, fromRoot }: Folders, typed: string | undefined): string {
  const folder = fromRoot(typed ?? '.') || '.';
  if (dirOf(`${folder}/`, dirs) && !folder.startsWith('..')) return folder;
  if (typed === undefined && dirs[0]) return spellingAmong([...snapshot.keys()], dirs[0]);
  throw new GatesError(
    `${folder} is not an ADR folder`,
    `Give one of adr.dirs in .gates/config.json: ${dirs.join(', ') || 'it is empty'}`,
  );
}

/** Shows the diff of these steps, and with --write saves it. */
function applySteps(
  { repo, snapshot, dirs }: Folders,
  options: Writing,
  steps: WriteJob['steps'],
  extra: { note?: string; tables?: WriteJob['tables'] } = {},
): number {
  const changes = draftChanges(snapshot, dirs, {
    steps,
    tables: extra.tables ?? (options.index ? 'where-changed' : 'no-new'),
  });
  if (options.write) saveChanges(repo, changes);
  if (options.json) {
    const files: AdrWriteJson['files'] = changes.map((change) => ({
      path: change.path,
      kind: change.before === undefined ? 'add' : 'modify',
      diff: diffOf(change),
    }));
    printJson<AdrWriteJson>({ written: Boolean(options.write), files });
    return 0;
  }
  for (const change of changes) print(coloured(diffOf(change)));
  if (changes.length === 0) print(`${marks.pass} Nothing to change`);
  else if (options.write) print(`${marks.pass} Wrote ${printable(changes.map(({ path }) => path).join(', '))}`);
  else print(`${count(changes.length, 'file')} would change. Nothing was written: run it again with --write`);
  if (extra.note && (options.write || changes.length === 0)) print(`  ${printable(extra.note)}`);
  return 0;
}

function diffOf({ path, before, after }: FileChange): string {
  const oldName = before === undefined ? '/dev/null' : `a/${path}`;
  const options = { context: 2, headerOptions: OMIT_HEADERS };
  // The library's own header would spell a Japanese name in octal.
  return `--- ${oldName}\n+++ b/${path}\n${createPatch(path, before ?? '', after, undefined, undefined, options)}`;
}

function coloured(diff: string): string {
  return printableLines(diff).replace(/^[-+].*/gm, (line) =>
    line.startsWith('+') ? colour.green(line) : colour.red(line),
  );
}
