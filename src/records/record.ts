// The records in .gates/approvals/: approvals, rejections and waivers.
import * as v from 'valibot';
import { APPROVALS_FOLDER } from '../config/paths.ts';
import { MODES } from '../config/schema.ts';
import { namesSuffix } from '../plan/paths.ts';
import { ENTRY_KINDS } from '../plan/plan.ts';
import { type Envelope, envelope, parseWithSchema, type RecordOrProblem } from './envelope.ts';

export const INTENTS = ['feature', 'bug', 'refactor', 'research', 'review', 'docs', 'ops'] as const;
/** The sections of a plan that are frozen, in the order in which a plan has them. */
export const DESIGN_ITEMS = [
  ...(['problem', 'goal', 'nonGoals', 'requirements', 'specification', 'constraints'] as const),
  ...(['alternatives', 'approach', 'risks', 'testApproach', 'rollback'] as const),
] as const;

export type Intent = (typeof INTENTS)[number];
export type DesignItem = (typeof DESIGN_ITEMS)[number];
export type Design = Partial<Record<DesignItem, string>>;

const optionalText = v.optional(v.string());
const mode = v.picklist(MODES);

const entrySchema = v.strictObject({
  path: v.string(),
  kind: v.picklist(ENTRY_KINDS),
  reason: optionalText,
  /** Of the file's existing definitions, only these, their members and those in `mentioned` may change. */
  definitions: v.optional(v.array(v.string())),
  /** The definitions that the plan's text mentioned, or that the approver was shown as changed. Each by its full name. */
  mentioned: v.optional(v.array(v.string())),
  /** The path is not a pattern, though it contains `*` or braces. */
  literal: v.optional(v.literal(true)),
  /** For a protected file, its mode and object id as approved; null where it was absent. */
  frozen: v.optional(v.nullable(v.string())),
});

const decisionFields = {
  ...envelope,
  /** Answered at a terminal, by `--yes`, by a coding agent, by accepting a plan in plan mode, or at an agent's prompt. */
  how: v.picklist(['terminal', 'yes', 'agent', 'plan-mode', 'prompt']),
  branch: optionalText,
  /** The range's base when the record was made. Searches for the record in history stop there. */
  base: optionalText,
  replaces: optionalText,
};

const planSchema = v.strictObject({
  ...decisionFields,
  decision: v.picklist(['APPROVED', 'CONDITIONAL', 'REJECTED']),
  conditions: v.optional(v.array(v.string())),
  reason: optionalText,
  plan: v.strictObject({
    title: v.string(),
    file: optionalText,
    sha256: optionalText,
    mode: v.optional(mode),
    intent: v.optional(v.picklist(INTENTS)),
    design: v.optional(v.record(v.picklist(DESIGN_ITEMS), v.string())),
  }),
  /** The approver's lowering of the mode. It covers the exact entries, and these other files. */
  lowered: v.optional(v.strictObject({ from: mode, to: mode, reason: v.string(), files: v.array(v.string()) })),
  entries: v.array(entrySchema),
  forbidden: v.array(v.strictObject({ path: v.string() })),
  /** Findings of the test guard that this record accepts or declines. */
  tests: v.optional(v.array(v.strictObject({ path: v.string(), name: v.string(), digest: v.string() }))),
});

const waiverSchema = v.strictObject({
  ...decisionFields,
  decision: v.literal('WAIVED'),
  gate: v.string(),
  reason: v.string(),
  /** The digest of the net diff that it excuses. */
  content: v.string(),
});

const storedSchema = v.variant('decision', [planSchema, waiverSchema]);
export const approvalSchema = v.pipe(storedSchema, v.transform(tagged));

export type Entry = v.InferOutput<typeof entrySchema>;
type StoredPlanRecord = v.InferOutput<typeof planSchema>;
type StoredWaiver = v.InferOutput<typeof waiverSchema>;

/** An approval or a refusal. `kind` is worked out when the file is read, and is not stored. */
export type PlanRecord = StoredPlanRecord & {
  kind:
    | 'plan' // approves a plan file
    | 'partial-plan' // approves some files of a plan, whose rest goes on waiting
    | 'changes' // approves changes, as an addition to a plan or with none
    | 'rejection' // rejects a plan, or withdraws an approval
    | 'decline'; // declines the files and tests that it lists
};
export type Waiver = StoredWaiver & { kind: 'waiver' };
export type ApprovalRecord = PlanRecord | Waiver;

/** What an approval grants. A proposal that nobody has answered yet has the same. */
export type Terms = Pick<PlanRecord, 'plan' | 'entries' | 'forbidden' | 'conditions' | 'lowered'>;

/** The part of a record that its maker chooses. */
export type Draft<Record extends ApprovalRecord> = Omit<Record, keyof Envelope | 'kind' | 'how' | 'branch' | 'base'>;

/** The stored format tells the kinds apart by the fields that it leaves out. Only this function knows how. */
export function tagged(record: StoredPlanRecord | StoredWaiver): ApprovalRecord {
  if (record.decision === 'WAIVED') return { ...record, kind: 'waiver' };
  const { decision, plan, replaces } = record;
  if (decision === 'REJECTED') return { ...record, kind: plan.file || replaces ? 'rejection' : 'decline' };
  if (!plan.file) return { ...record, kind: 'changes' };
  return { ...record, kind: plan.sha256 ? 'plan' : 'partial-plan' };
}

export function parseApprovalRecord(path: string, content: Uint8Array): RecordOrProblem<ApprovalRecord> {
  return parseWithSchema(approvalSchema, path, content);
}

type Named = Pick<Entry, 'path' | 'definitions' | 'mentioned'>;

/** The definitions that an entry grants, unless it grants the whole file. */
export const grantedNames = ({ definitions, mentioned = [] }: Named): string[] | undefined =>
  definitions && [...definitions, ...mentioned];

/** An entry's path as a plan writes it: `src/bill.py#{total,label}`. */
export const entryLabel = (entry: Named): string => entry.path + namesSuffix(grantedNames(entry));

/** Equal for entries that grant the same. */
export const entryKey = (entry: Named & Pick<Entry, 'kind'>): string => `${entry.kind} ${entryLabel(entry)}`;

export const recordPath = (id: string): string => `${APPROVALS_FOLDER}${id}.json`;

export const isWaiver = (record: ApprovalRecord): record is Waiver => record.kind === 'waiver';

export const isPlanRecord = (record: ApprovalRecord): record is PlanRecord => !isWaiver(record);

export const isApproval = (record: ApprovalRecord): record is PlanRecord =>
  record.kind === 'plan' || record.kind === 'partial-plan' || record.kind === 'changes';

export const isRefusal = (record: ApprovalRecord): record is PlanRecord =>
  record.kind === 'rejection' || record.kind === 'decline';

/** Whether an approval was made from a plan file. */
export const approvesPlanFile = ({ kind }: PlanRecord): boolean => kind === 'plan' || kind === 'partial-plan';

/** The records that no other one replaces, oldest first. */
export function unreplaced<Record extends ApprovalRecord>(records: readonly Record[]): Record[] {
  const replaced = new Set(records.map(({ replaces }) => replaces));
  return records.filter(({ id }) => !replaced.has(id)).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}
