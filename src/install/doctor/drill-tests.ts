// `doctor --drill` for the project's own test checks: breaks a test in a copy, and expects no pass.
import { posix } from 'node:path';
import { type ControlRequest, runControl } from '../../checks/control.ts';
import { resultFindings } from '../../checks/format.ts';
import { type TreeEdit, treeWith } from '../../checks/mixed-tree.ts';
import { roleOf } from '../../checks/roles.ts';
import { openStore } from '../../checks/store.ts';
import { CONFIG_PATH } from '../../config/paths.ts';
import type { Config } from '../../config/schema.ts';
import { listTree, type TreeEntry } from '../../git/objects.ts';
import type { Repo } from '../../git/repo.ts';
import { git } from '../../git/run.ts';
import { withWorkingTree } from '../../git/snapshot.ts';
import { isCollectedTest } from '../../lib/test-paths.ts';
import { listSome } from '../../lib/text.ts';
import { type TestReport, totalsOf } from '../../reports/report.ts';
import { languageOf } from '../../syntax/languages.ts';
import type { DrillResult } from './drill.ts';

interface Breakage {
  /** Code that fails when it runs, unless `text` is empty. It compiles alike either way. */
  code: (text: string) => string;
  place?: RegExp;
}

/** A script may exit on its last line, so the failure goes before its main block, or else at the end. */
const BEFORE_EXIT = /^(?=if __name__\b|process\.exit\()|$(?![\s\S])/m;
const IN_LAST_CLASS = /(?=\}[^}]*$)/;

const IN_C: Breakage = {
  code: (text) =>
    `__attribute__((constructor)) static void gates_drill(void) { if (sizeof "${text}" > 1) __builtin_trap(); }`,
};
const BREAKAGE: Record<string, Breakage> = {
  js: { code: (text) => `if ('${text}'.length) throw new Error('drill');` },
  py: { code: (text) => `if len("${text}"):\n    raise AssertionError("drill")` },
  go: { code: (text) => `func init() {\n\tif len("${text}") > 0 {\n\t\tpanic("drill")\n\t}\n}` },
  rs: { code: (text) => `#[test]\nfn drill() {\n    assert_eq!("${text}", "");\n}` },
  rb: { code: (text) => `raise 'drill' unless '${text}'.empty?` },
  java: {
    code: (text) => `static { if (!"${text}".isEmpty()) throw new AssertionError("drill"); }`,
    place: IN_LAST_CLASS,
  },
  c: IN_C,
  cc: IN_C,
  cpp: IN_C,
};
const SYNTAX_ERROR: Breakage = { code: () => ') drill' };

const ONLY_COMPILE_ERROR =
  'it catches a compile or lint error in a test file; a test that fails when it runs is unproven';

export function drillTests(repo: Repo, config: Config, quiet?: boolean): Promise<DrillResult[]> {
  return withWorkingTree(repo, async (snapshot, tree) => {
    const store = openStore(snapshot, { ...config, tree });
    const results: DrillResult[] = [];
    for (const [name, check] of Object.entries(config.checks)) {
      if (roleOf(name, check, store.read(name)?.report) !== 'test') continue;
      const result = await drillCheck(snapshot, { ...config, tree, quiet }, name);
      if (result) results.push(result);
    }
    return results;
  });
}

/** Undefined where the project has no test file to break. */
async function drillCheck(repo: Repo, request: ControlRequest, name: string): Promise<DrillResult | undefined> {
  const drill = { gate: `check ${name}`, claim: 'it does not pass with a broken test' };
  const control = await runControl(repo, request, name);
  const [problem] = resultFindings(control);
  if (problem) {
    const output = `With no test broken: ${problem.message}`;
    return { ...drill, held: false, output, fix: problem.fix };
  }
  const files = filesToBreak(repo, request.tree, control.report);
  if (files.length === 0) return undefined;
  const runWith = async (chosen: TreeEntry[], text: string) => {
    const edits = chosen.map((file) => broken(repo, file, text));
    return runControl(repo, { ...request, tree: await treeWith(repo, request.tree, edits) }, name);
  };
  const outcome = {
    ...drill,
    output: `It passed with a failure added to ${listSome(files.map(({ path }) => path))}`,
    fix: `Have checks.${name}.run in ${CONFIG_PATH} run those tests and end with their exit code, then: git gates doctor --drill`,
  };
  const partial = { ...outcome, held: true, isPartial: true, claim: ONLY_COMPILE_ERROR };

  const known = files.filter(({ path }) => breakageOf(path));
  const result = known.length > 0 ? await runWith(known, 'drill') : control;
  if (result.state !== 'passed') {
    const hasFailedTest = totalsOf(result.report ?? []).failed > 0;
    // If the check refuses the harmless twin of that code too, a compiler or linter stopped it before any test ran.
    const failedInRun = hasFailedTest || (await runWith(known, '')).state === 'passed';
    return failedInRun ? { ...outcome, held: true } : partial;
  }
  const others = files.filter((file) => !known.includes(file));
  const catchesSyntaxError = others.length > 0 && (await runWith(others, 'drill')).state !== 'passed';
  return catchesSyntaxError ? partial : { ...outcome, held: false };
}

/** One file that the report names. Without a report nothing says which files run, so all of them. */
function filesToBreak(repo: Repo, tree: string, report: TestReport = []): TreeEntry[] {
  const files = listTree(repo, tree).filter(({ mode }) => mode.startsWith('100'));
  // A runner may also report a document, as pytest does for doctests, and code that is added to one is only text.
  const sources = files.filter(({ path }) => languageOf(path) || isCollectedTest(path));
  const reported = sources.find(({ path }) => report.some(({ parts }) => parts[path]?.passed));
  if (reported) return [reported];
  const isCargo = report.some(({ runner }) => runner === 'cargo');
  return files.filter(({ path }) => isCollectedTest(path) || (isCargo && /(^|\/)src\/(lib|main)\.rs$/.test(path)));
}

function breakageOf(path: string): Breakage | undefined {
  const extension = posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, '.js');
  return BREAKAGE[extension.slice(1)];
}

function broken(repo: Repo, { path, id, mode }: TreeEntry, text: string): TreeEdit {
  const { code, place = BEFORE_EXIT } = breakageOf(path) ?? SYNTAX_ERROR;
  const source = git(repo, ['cat-file', 'blob', id]);
  const newId = git(repo, ['hash-object', '-w', '--stdin'], { input: source.replace(place, `\n${code(text)}\n`) });
  return { path, newId, newMode: mode };
}
