// The schema of .gates/config.json: every key with its default and description.
import * as v from 'valibot';
import { findOrderProblem, waitingForBuilds } from './check-order.ts';

export const MODES = ['ultra-light', 'light', 'standard', 'high-risk', 'critical'] as const;
export type Mode = (typeof MODES)[number];

export const ALLOW_KINDS = ['tests', 'changelog', 'docs', 'versions'] as const;
export type AllowKind = (typeof ALLOW_KINDS)[number];

const text = v.pipe(v.string(), v.regex(/\S/, 'must not be empty'));
// A no-break space, often copied from a web page, looks like a space, but the shell treats it as part of a word.
const command = v.pipe(
  text,
  v.check((line) => !line.includes('\u00a0'), 'must not hold a no-break space (U+00A0): retype its spaces'),
);
const isInsideRepo = (path: string) => !/^([/\\]|[a-z]:)|(^|[/\\])\.\.([/\\]|$)/i.test(path);
// A glob with full-width symbols matches nothing, which can turn a gate off. A Japanese name may contain a ／, though.
const glob = v.pipe(
  text,
  v.check((path) => !/＊|^\s*！|[ -~]／/.test(path), 'must not hold a full-width ＊, ！ or ／: retype it as *, ! or /'),
);
const repoGlob = v.pipe(
  glob,
  v.transform((path) =>
    path
      .trim()
      .replaceAll('\\', '/')
      .replace(/^(!?)(\.\/)+(?=.)/, '$1'),
  ),
  v.check((path) => isInsideRepo(path.replace(/^!/, '')), 'must be a path inside the repository, from its root'),
);
const folder = v.pipe(
  repoGlob,
  v.transform((path) => path.replace(/\/+$/, '')),
);
const adrFolder = v.pipe(
  folder,
  v.transform((path) => path.normalize('NFC')),
);
const branchGlobs = v.array(v.pipe(glob, v.trim()));
const login = v.pipe(v.string(), v.regex(/^\w[\w.-]*$/, "must be one person's login, with no @"));

function setting<Schema extends v.GenericSchema>(schema: Schema, byDefault: v.InferInput<Schema>, description: string) {
  return v.optional(v.pipe(schema, v.description(description)), byDefault);
}

const checkSchema = v.strictObject({
  run: v.pipe(command, v.description('The command, run by bash -e -o pipefail at the root of the repository.')),
  role: v.optional(
    v.pipe(v.picklist(['test', 'build']), v.description('What the check does. By default its name, if that is one.')),
  ),
  report: v.optional(
    v.pipe(
      v.union([repoGlob, v.literal(false)], 'must be a glob for JUnit XML files, or false'),
      v.description('A glob for the JUnit XML files that the check writes, or false for no test report.'),
    ),
  ),
  when: setting(v.picklist(['commit', 'push']), 'commit', 'The first moment at which the check runs.'),
  onFail: setting(
    v.picklist(['record', 'block']),
    'record',
    'Whether a failure blocks the commit as well as the push.',
  ),
  timeout: setting(v.pipe(v.number(), v.gtValue(0), v.maxValue(86_400)), 600, 'Seconds until the check is ended.'),
  paths: setting(
    v.pipe(v.array(repoGlob), v.minLength(1, 'must name a path')),
    ['**'],
    'The files that the result depends on.',
  ),
  after: v.optional(
    v.pipe(
      v.array(text),
      v.description('Checks that must pass first. The builds are added, unless the list is empty or names one.'),
    ),
  ),
  env: setting(
    v.array(v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "must be a variable's name, with no value or pattern"))),
    [],
    'Variables that the result depends on. GATES_BASE, if listed, is set to the base commit.',
  ),
  inputs: setting(v.array(command), [], 'Commands whose output the result depends on, such as python3 --version.'),
  reuse: setting(v.boolean(), true, 'Whether a stored pass on the same content spares a run.'),
  onlyIfChanged: setting(v.boolean(), false, 'Whether to skip the check on a branch that changes none of its paths.'),
});

const checkName = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z0-9][\w.:-]{0,39}$/, 'must be one word of up to 40 ASCII letters, digits and _ . : -'),
);
const checksSchema = v.pipe(
  v.record(checkName, checkSchema),
  v.check(
    (checks) => !findOrderProblem(checks),
    ({ input }) => findOrderProblem(input) ?? '',
  ),
  v.description('Commands that must pass, by name.'),
  v.transform((checks) => waitingForBuilds(checks)),
);
const riskGlobs = v.optional(v.array(repoGlob));

export const configSchema = v.strictObject({
  $schema: v.optional(v.string()),
  version: v.pipe(
    v.literal(1, 'must be the number 1, without quotes; a higher version needs a newer install-gates'),
    v.description('The format of this file.'),
  ),
  targets: setting(
    v.pipe(branchGlobs, v.minLength(1, 'must name a branch')),
    ['main'],
    'Branches that work merges into.',
  ),
  branches: setting(branchGlobs, ['**'], 'Remote branches whose pushes are gated; "!name" leaves one out.'),
  checks: v.optional(checksSchema, {}),
  parallel: setting(v.boolean(), false, 'Whether checks run at the same time.'),
  wait: setting(
    v.pipe(v.number(), v.minValue(0)),
    60,
    'Seconds that a commit waits for its checks, before they go on in the background.',
  ),
  requireTrailer: setting(v.boolean(), false, 'Whether the pushed tip must itself carry fresh, passing trailers.'),
  staged: setting(v.record(text, v.union([text, v.array(text)])), {}, 'A lint-staged map from globs to commands.'),
  isolate: v.optional(
    v.strictObject({
      copy: setting(
        v.array(repoGlob),
        ['**/node_modules'],
        'Ignored files and folders to copy into the isolated copy.',
      ),
      ignore: setting(
        v.array(repoGlob),
        ['{NOTES,notes,TODO,todo,PLAN,plan,SCRATCH,scratch}.{md,txt}', '*.log', '**/.DS_Store'],
        'Files outside git that do not send the checks to the isolated copy.',
      ),
      setup: setting(v.nullable(command), null, 'A command that prepares the isolated copy.'),
    }),
    {},
  ),
  scope: v.optional(
    v.strictObject({
      plans: setting(folder, 'plans', 'The folder that holds plans.'),
      exempt: setting(v.array(repoGlob), [], 'Files that need no plan.'),
      allow: setting(v.array(v.picklist(ALLOW_KINDS)), [], 'Kinds of change that need no plan, judged by content.'),
      enforce: setting(v.boolean(), true, 'Whether a change outside the plan blocks. If not, it only warns.'),
      planFrom: setting(v.picklist(MODES), 'ultra-light', 'The lowest mode that needs a plan.'),
    }),
    {},
  ),
  tests: v.optional(
    v.strictObject({
      guard: setting(
        v.picklist(['off', 'warn', 'block', 'strict']),
        'block',
        'What happens when a change disables a test, or changes what a test expects. "strict" means "block".',
      ),
    }),
    {},
  ),
  approval: v.optional(
    v.strictObject({
      signed: setting(v.boolean(), false, 'Whether records need a signature from .gates/allowed_signers.'),
      allowAgents: setting(v.boolean(), false, 'Whether a coding agent may approve and waive.'),
      prompt: setting(v.boolean(), false, "Whether a person's yes at Claude Code's permission prompt is an approval."),
      reviewers: setting(v.array(login), [], 'The logins of the people whose pull request review is an approval.'),
    }),
    {},
  ),
  adr: v.optional(
    v.strictObject({ dirs: setting(v.array(adrFolder), ['docs/adr'], 'The folders that hold ADRs.') }),
    {},
  ),
  modes: v.optional(
    v.strictObject({
      enforce: setting(v.boolean(), false, 'Whether the needs of each risk mode are part of the verdict.'),
      risk: setting(
        v.strictObject({
          'ultra-light': riskGlobs,
          light: riskGlobs,
          standard: riskGlobs,
          'high-risk': riskGlobs,
          critical: riskGlobs,
        }),
        {},
        'Files that raise a change to a mode.',
      ),
    }),
    {},
  ),
  agents: v.optional(
    v.strictObject({
      unplannedEdit: setting(
        v.picklist(['tell', 'deny']),
        'tell',
        'What happens when an agent edits a file outside the plan.',
      ),
      supersededRead: setting(
        v.picklist(['tell', 'ask']),
        'tell',
        'What happens when an agent reads a superseded ADR.',
      ),
      acceptedPlan: setting(
        v.picklist(['keep', 'approve']),
        'keep',
        'Whether leaving plan mode counts as the approval.',
      ),
      stopRetries: setting(
        v.pipe(v.number(), v.integer(), v.minValue(0)),
        3,
        'How often in a row the Stop hook sends an agent back.',
      ),
    }),
    {},
  ),
});

export type Config = v.InferOutput<typeof configSchema>;
export type Check = Config['checks'][string];
