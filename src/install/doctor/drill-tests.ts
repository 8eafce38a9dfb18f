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
import type { TestReport } from '../../reports/report.ts';
import { languageOf } from '../../syntax/languages.ts';
import type { DrillResult } from './drill.ts';

/** Added to a test file. Where it can, it still compiles, so that the runner fails and not a step before it. */
const BREAKAGE: Record<string, string> = {
  js: "throw new Error('drill');",
  py: 'raise AssertionError("drill")',
  go: 'func init() { panic("drill") }',
  rs: '#[test]\nfn drill() {\n    panic!();\n}',
  rb: "raise 'drill'",
};
const SYNTAX_ERROR = ') drill';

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
  const edits = files.map((file) => broken(repo, file));
  const result = await runControl(repo, { ...request, tree: await treeWith(repo, request.tree, edits) }, name);
  return {
    ...drill,
    held: result.state !== 'passed',
    output: `It passed with a failure added to ${listSome(files.map(({ path }) => path))}`,
    fix: `Have checks.${name}.run in ${CONFIG_PATH} run those tests and end with their exit code, then: git gates doctor --drill`,
  };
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

function broken(repo: Repo, { path, id, mode }: TreeEntry): TreeEdit {
  const extension = posix.extname(path).replace(/^\.[cm]?[jt]sx?$/, '.js');
  const breakage = BREAKAGE[extension.slice(1)] ?? SYNTAX_ERROR;
  const text = git(repo, ['cat-file', 'blob', id]);
  // A script may exit on its last line, so the failure goes before its main block, or else at the end.
  const place = /^(?=if __name__\b|process\.exit\()|$(?![\s\S])/m;
  const newId = git(repo, ['hash-object', '-w', '--stdin'], { input: text.replace(place, `\n${breakage}\n`) });
  return { path, newId, newMode: mode };
}
