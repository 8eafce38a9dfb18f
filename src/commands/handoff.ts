// `git gates handoff`: shows the handoff, starts its draft, or records it.
import { join } from 'node:path';
import { type CommittedChange, committedChange, recordForChange } from '../approval/committed-change.ts';
import type { BranchState } from '../branch/state.ts';
import { HANDOFFS_FOLDER } from '../config/paths.ts';
import type { Finding } from '../findings/finding.ts';
import type { HandoffJson } from '../findings/json/modes.ts';
import { typedPath } from '../git/repo.ts';
import { GatesError } from '../lib/error.ts';
import { readText, writeAtomic } from '../lib/files.ts';
import { localeLanguage } from '../lib/locale.ts';
import { printable, shellQuote } from '../lib/text.ts';
import {
  blankHandoff,
  designOf,
  formatDraft,
  formatHandoff,
  handoffFacts,
  hasNeed,
  modeOfChanges,
  proofLedger,
  proveTestFirst,
  readHandoff,
  runLedger,
  type Sections,
  storedLedger,
  unansweredCriteria,
  unwrittenSections,
} from '../modes/index.ts';
import { formatFindings } from '../output/findings.ts';
import { marks, print, printJson } from '../output/terminal.ts';
import { MAX_RECORD_BYTES } from '../records/envelope.ts';
import type { Handoff } from '../records/kinds.ts';
import { parseApprovalRecord } from '../records/record.ts';
import { configInForce } from '../verdict/config.ts';
import { freshWaivers } from '../verdict/verdict.ts';
import { type Command, command, jsonOption, langOption } from './command.ts';

export const handoffCommand: Command = command({
  usage: 'handoff [file]',
  summary: 'Print the handoff, or record it with --write',
  options: (parser) =>
    parser
      .positional('file', { type: 'string', describe: "Its written sections; by default this branch's draft" })
      .option('write', { type: 'boolean', describe: 'Run the checks and commit the record; at first, start the draft' })
      .option('lang', langOption)
      .option('json', jsonOption)
      .conflicts('write', 'json'),
  // The written sections come from the named file, else the draft, else the last handoff of this change.
  async run({ file, write, json, lang }) {
    const work = committedChange('hand off');
    const { repo, branchState } = work;
    const path = file ?? draftPath(branchState);
    const text = readText(file === undefined ? join(repo.root, path) : typedPath(file), path, MAX_RECORD_BYTES);
    if (file !== undefined && text === undefined) {
      throw new GatesError(`There is no handoff at ${file}`, 'Start one: git gates handoff --write');
    }
    const last = branchState.handoffs.at(-1);
    const written = text === undefined ? last?.sections : readHandoff(text);
    const design = designOf(branchState.approvals);
    const language = lang ?? localeLanguage();
    const sections = written ?? blankHandoff(design, write ? language : 'en');
    if (!write)
      return show(work, sections, file === undefined && last?.content === work.content ? last : undefined, json);

    const again = `git gates handoff --write${file === undefined ? '' : ` ${shellQuote(file)}`}`;
    const fix = `Fill in ${path}, then run: ${again}`;
    if (text === undefined) {
      writeAtomic(join(repo.root, path), formatDraft(sections, language));
    }
    const unwritten = written
      ? [...unwrittenSections(written, design), ...unansweredCriteria(written, design)]
      : ['the draft is new, and still to be written'];
    if (unwritten.length === 0) return record(work, sections);
    return refuse(unwritten.map((message) => ({ code: 'mode/handoff', severity: 'block', path, message, fix })));
  },
});

/** The leading dot keeps it from being taken for a plan. The name ends in the change's first record, so each change has its own. */
function draftPath({ policy, range, added }: BranchState): string {
  const [first] = added
    .flatMap(({ path, content }) => parseApprovalRecord(path, content).record ?? [])
    .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  const branch = (range.branch ?? 'head').replace(/[^\p{L}\p{N}]+/gu, '-');
  return `${policy.scope.plans}/.handoff-${branch}-${(first?.id ?? range.base).slice(-6)}.md`;
}

/** `fresh` is a recorded handoff of exactly this content, which is shown in place of the draft. */
function show(
  { repo, branchState, content }: CommittedChange,
  draft: Sections,
  fresh?: Handoff,
  json?: boolean,
): number {
  const facts = handoffFacts(repo, branchState, content);
  const sections = fresh?.sections ?? draft;
  const ledger = fresh?.ledger ?? storedLedger(repo, branchState, configInForce(repo, branchState));
  if (json) printJson<HandoffJson>({ record: fresh?.id ?? null, ...facts, sections, ledger });
  else print(formatHandoff(facts, sections, ledger));
  return 0;
}

async function record(work: CommittedChange, sections: Sections): Promise<number> {
  const { repo, branchState } = work;
  const config = configInForce(repo, branchState);
  const waived = freshWaivers(repo, branchState).map(({ gate }) => gate);
  const checks = waived.includes('evidence')
    ? { ledger: storedLedger(repo, branchState, config), findings: [] }
    : await runLedger(repo, branchState, config);
  if (checks.findings.length > 0) return refuse(checks.findings);

  const needsProof =
    config.modes.enforce && hasNeed(modeOfChanges(branchState).mode, 'tdd') && !waived.includes('mode/tdd');
  const proof = await proveTestFirst(repo, branchState, { config, source: needsProof ? 'run' : 'stored' });
  const ledger = [...proofLedger(proof), ...checks.ledger];
  const { id } = recordForChange(work, { kind: 'handoff', folder: HANDOFFS_FOLDER }, { sections, ledger });
  print(`${marks.pass} Recorded the handoff as ${printable(id)}`);
  return 0;
}

function refuse(findings: readonly Finding[]): number {
  print(`${marks.block} The handoff was not recorded\n\n${formatFindings(findings)}`);
  return 1;
}
